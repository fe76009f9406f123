// The entries of the two lists. All text goes in as text, never as markup.
const MOST_SHOWN_LINES = 300;

let linesOfGroups = null;

// They are most of the page, so they are read only once a group is opened or searched.
function linesOf(group) {
  linesOfGroups ??= JSON.parse(document.getElementById("lines").textContent);
  return linesOfGroups[group.number - 1];
}

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.filter(Boolean));
  return element;
}

function plural(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

function shortName(api) {
  return api.replace(/^paddle\.(nn\.functional\.)?/, (_, functional) => (functional ? "F." : ""));
}

function action(label, onClick) {
  const button = make("button", "action", label);
  button.addEventListener("click", () => onClick(button));
  return button;
}

async function toClipboard(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // A page served over plain HTTP has no clipboard object.
    const focused = document.activeElement;
    const area = document.body.appendChild(make("textarea", "unseen", text));
    area.select();
    const isCopied = document.execCommand("copy");
    area.remove();
    focused.focus();
    return isCopied;
  }
}

function copyButton(label, text) {
  return action(label, async (button) => {
    button.textContent = (await toClipboard(text())) ? "Copied" : "Cannot copy";
    setTimeout(() => { button.textContent = label; }, 1200);
  });
}

function downloadButton(name, text) {
  return action("Download", () => {
    const link = make("a");
    link.download = name;
    link.href = URL.createObjectURL(new Blob([text()], { type: "text/plain" }));
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60000);
  });
}

// Those that fit the search come first.
function linesBlock(lines, name, words) {
  const all = () => `${lines.join("\n")}\n`;
  const fits = (line) => words.length > 0 && words.some((word) => line.toLowerCase().includes(word));
  const ordered = [...lines.filter(fits), ...lines.filter((line) => !fits(line))];
  const box = make("pre", "lines", ordered.slice(0, MOST_SHOWN_LINES).join("\n"));
  box.tabIndex = 0;
  const showAll = lines.length > MOST_SHOWN_LINES && action(`Show all, not only ${MOST_SHOWN_LINES}`, (button) => {
    box.textContent = ordered.join("\n");
    box.focus();
    button.remove();
  });
  const tools = [copyButton("Copy all", all), downloadButton(`${name}.txt`, all), showAll];
  return make("div", "all-lines", make("div", "row", make("h3", "", plural(lines.length, "line")), ...tools), box);
}

function errorMap(group) {
  const rows = group.map;
  const canvas = make("canvas");
  const cell = Math.min(24, Math.floor(230 / rows[0].length), Math.floor(130 / rows.length));
  canvas.width = cell * rows[0].length;
  canvas.height = cell * rows.length;
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", "A map of the wrong elements");
  const pen = canvas.getContext("2d");
  rows.forEach((row, y) => [...row].forEach((digit, x) => {
    pen.fillStyle = digit === "0" ? "rgb(140 150 170 / .22)" : `rgb(214 60 60 / ${0.3 + digit * 0.7 / 9})`;
    pen.fillRect(x * cell, y * cell, cell - 1, cell - 1);
  }));
  const caption = `${group.mapOf}, last axis across. The redder, the more elements are wrong.`;
  return make("figure", "", make("h3", "", "Where the errors lie"), canvas, make("figcaption", "", caption));
}

function exampleBlock(group) {
  const statements = group.statements.map(([text, isWrong]) => (
    isWrong ? make("mark", "", text, make("b", "", "  ← the first wrong call")) : make("span", "", text)
  ));
  const title = `${group.isShrunk ? "Shrunk" : "Smallest"} ${statements.length > 1 ? "program" : "call"}`;
  return make(
    "div", "evidence",
    make("div", "", make("h3", "", title), make("pre", "example", ...statements), make("pre", "message", group.message)),
    group.map.length > 0 && errorMap(group),
  );
}

function conditionBlock({ text, status, passing, passed, refuted }) {
  const block = make("div", "trials");
  if (status === "lead") {
    const basis = `It fits these calls and not ${plural(passing, "passing one")}, but is not proved and may be false.`;
    block.append(make("p", "", make("b", "", `${text}. `), basis, " triage --shrink tries counter-examples."));
  }
  if (status === "tested") {
    block.append(make("p", "", make("b", "", `${text}. `), "These counter-examples passed:"), make("pre", "", passed.join("\n")));
  }
  for (const [term, line] of refuted) {
    block.append(make("p", "", `It seemed to fail only ${term}, but this fails too:`), make("pre", "", line));
  }
  return block;
}

function partsBlock(group) {
  const parts = group.parts.map((part) => make(
    "li", "", make("span", "api", shortName(part.api)), `: ${part.headline} (${plural(part.count, "case")})`,
    conditionBlock(part.condition),
  ));
  return make("div", "parts", make("p", "", make("b", "", "One cause: "), `${group.joinedBy}.`), make("ul", "", ...parts));
}

function groupDetail(group, words) {
  const known = group.known.map(([id, description]) => (
    make("p", "known", make("b", "", id ? `Known as ${id}: ` : "Known: "), description)
  ));
  const commands = group.commands.map(([purpose, command]) => (
    make("div", "row command", copyButton(`Copy ${purpose}`, () => command), make("code", "", command))
  ));
  const output = make("details", "", make("summary", "", "What the worker printed"), make("pre", "", group.output));
  return make(
    "div", "detail", ...known, exampleBlock(group), conditionBlock(group.condition),
    group.parts.length > 0 && partsBlock(group),
    group.also.length > 0 && make("p", "quiet", `These calls also show: ${group.also.join("; ")}.`),
    group.alsoIn.length > 0 && make("p", "", `Also seen, beside a worse failure, in ${group.alsoIn.map(shortName).join(", ")}.`),
    ...commands, linesBlock(linesOf(group), group.id, words), group.output && output,
  );
}

function groupSummary(group) {
  const others = group.apis.length > 1 && group.api.includes(".") && make("span", "quiet", ` +${group.apis.length - 1}`);
  const name = make("span", "api name", shortName(group.api), others);
  name.title = group.apis.join("\n");
  const note = group.parts.length > 0 ? `one cause, seen in ${group.parts.length} ways` : group.condition.text;
  return make(
    "summary", "",
    make("span", "number quiet", String(group.number)), make("span", `tag ${group.severity}`, group.severity), name,
    make("span", "cause", group.headline, note && make("span", "condition", note)),
    make("span", "cases", plural(group.count, "case"), make("span", group.isNew ? "new" : "quiet", group.status)),
  );
}

function gapSummary(gap) {
  return make(
    "summary", "", make("span", "tag", gap.category), make("span", "api name", shortName(gap.api)),
    make("span", "cause quiet", gap.reason), make("span", "cases", plural(gap.count, "case")),
  );
}

function gapDetail(gap, words) {
  const rest = `These are the first of ${plural(gap.count, "line")}. api_config_${gap.category}.txt has them all.`;
  return make("div", "detail", linesBlock(gap.lines, gap.category, words), gap.count > gap.lines.length && make("p", "quiet", rest));
}
