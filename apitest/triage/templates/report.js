// The view is the form and the open entries. The address holds all of it.
const data = JSON.parse(document.getElementById("data").textContent);
const form = document.getElementById("tools");
const FIELDS = ["q", "status", "category", "family", "sort"];
const ORDERS = new Map([
  ["cases", (one, other) => other.count - one.count],
  ["api", (one, other) => shortName(one.api).localeCompare(shortName(other.api), "en")],
]);
const severityBoxes = [...form.querySelectorAll("[name=severity]")];
let opened = new Set();

class List {
  constructor(id, pageSize, summaryOf, detailOf) {
    Object.assign(this, { element: document.getElementById(id), pageSize, summaryOf, detailOf });
    this.more = this.element.nextElementSibling;
    this.more.addEventListener("click", () => {
      const shown = this.element.children.length;
      this.extend(shown + 5 * this.pageSize);
      // The button is now below the new entries, and Tab would skip them.
      this.element.children[shown].firstChild.focus();
    });
  }

  show(items) {
    this.items = items;
    this.element.replaceChildren();
    this.extend(this.pageSize);
  }

  reachOpened() {
    this.extend(this.items.findLastIndex((item) => opened.has(item.id)) + 1);
  }

  extend(count) {
    for (const item of this.items.slice(this.element.children.length, count)) this.element.append(this.entry(item));
    const left = this.items.length - this.element.children.length;
    this.more.hidden = left === 0;
    this.more.textContent = `Show more (${left.toLocaleString("en")} left)`;
  }

  entry(item) {
    const entry = make("details", "entry", this.summaryOf(item));
    const setOpen = (isOpen) => {
      if (isOpen && entry.children.length === 1) entry.append(this.detailOf(item, searchWords()));
      entry.open = isOpen;
    };
    entry.id = item.id;
    entry.firstChild.addEventListener("click", (event) => {
      event.preventDefault();
      setOpen(!entry.open);
      if (entry.open) opened.add(item.id);
      else opened.delete(item.id);
      writeAddress();
    });
    setOpen(opened.has(item.id));
    return entry;
  }
}

const groupList = new List("groups", 50, groupSummary, groupDetail);
const gapList = new List("gaps", 15, gapSummary, gapDetail);

function searchWords() {
  return form.elements.q.value.toLowerCase().split(/\s+/).filter(Boolean);
}

function textOf(item) {
  const { commands, map, condition, lines, parts = [], ...searched } = item;
  const names = [item.api, ...(item.apis ?? [])].map(shortName);
  const headlines = parts.map((part) => part.headline);
  const texts = [...Object.values(searched), lines ?? linesOf(item), names, condition?.text, headlines];
  return texts.flat(2).filter((text) => typeof text === "string").join("\n").toLowerCase();
}

const texts = new Map();

function fitsSearch(item, words) {
  if (words.length > 0 && !texts.has(item)) texts.set(item, textOf(item));
  return words.every((word) => texts.get(item).includes(word));
}

function chosenSeverities() {
  return severityBoxes.filter((box) => box.checked).map((box) => box.value);
}

function fitsFilters(group, severities) {
  const { status, category, family } = form.elements;
  return (severities.length === 0 || severities.includes(group.severity))
    && (!status.value || (status.value === "new" ? group.isNew : group.status === "known"))
    && (!category.value || group.categories.includes(category.value))
    && (!family.value || group.families.includes(family.value));
}

// A search that finds no failure must still say whether the API passed or was never checked.
function tellOfOtherCases(words, gaps) {
  const note = document.getElementById("elsewhere");
  const fits = (api) => words.every((word) => `${api} ${shortName(api)}`.toLowerCase().includes(word));
  const passed = Object.entries(data.passes).filter(([api]) => fits(api)).reduce((sum, [, count]) => sum + count, 0);
  const unchecked = gaps.reduce((sum, gap) => sum + gap.count, 0);
  const goThere = unchecked > 0 && action("Show them", () => goTo("unchecked"));
  note.hidden = document.getElementById("narrowed").hidden = words.length === 0;
  note.replaceChildren(make(
    "span", "", `Of APIs with such a name, ${plural(passed, "case")} passed. `,
    `Not checked in full: ${plural(unchecked, "case")}. `, goThere,
  ));
}

function draw() {
  const words = searchWords();
  const severities = chosenSeverities();
  const groups = data.groups.filter((group) => fitsFilters(group, severities) && fitsSearch(group, words));
  const gaps = data.unchecked.filter((gap) => fitsSearch(gap, words));
  if (ORDERS.has(form.elements.sort.value)) groups.sort(ORDERS.get(form.elements.sort.value));
  groupList.show(groups);
  gapList.show(gaps);
  tellOfOtherCases(words, gaps);
  document.getElementById("matches").textContent = `${groups.length.toLocaleString("en")} of ${plural(data.groups.length, "group")}`;
  form.querySelector("[type=reset]").hidden = severities.length === 0 && !FIELDS.some((name) => form.elements[name].value);
}

function writeAddress() {
  const pairs = FIELDS.map((name) => [name, form.elements[name].value]);
  pairs.push(["severity", chosenSeverities().join(",")], ["open", [...opened].join(",")]);
  history.replaceState(null, "", `#${new URLSearchParams(pairs.filter(([, value]) => value))}`);
}

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const listOf = (name) => (given.get(name) ?? "").split(",").filter(Boolean);
  for (const name of FIELDS) {
    const field = form.elements[name];
    field.value = given.get(name) ?? "";
    if (field.selectedIndex < 0) field.value = "";
  }
  for (const box of severityBoxes) box.checked = listOf("severity").includes(box.value);
  opened = new Set(listOf("open"));
  draw();
  groupList.reachOpened();
  gapList.reachOpened();
  // An address with only a search opens on its first match.
  if (given.has("q") && !given.has("open")) groupList.element.querySelector("summary")?.click();
  const first = document.querySelector(".entry[open]");
  first?.scrollIntoView({ block: "nearest" });
  first?.firstChild.focus({ preventScroll: true });
}

function goTo(id) {
  const section = document.getElementById(id);
  section.scrollIntoView();
  section.focus({ preventScroll: true });
}

function fillMenu(menu, key) {
  const values = new Set(data.groups.flatMap((group) => group[key]));
  menu.append(...[...values].sort().map((value) => new Option(value, value)));
}

function onChange() {
  draw();
  writeAddress();
}

data.groups.forEach((group, index) => { group.number = index + 1; });
data.unchecked.forEach((gap, index) => { gap.id = `u${index + 1}`; });
fillMenu(form.elements.category, "categories");
fillMenu(form.elements.family, "families");
form.addEventListener("input", onChange);
form.addEventListener("submit", (event) => event.preventDefault());
form.querySelector("[type=reset]").addEventListener("click", () => {
  form.reset();
  onChange();
  form.elements.q.focus();
});
for (const button of document.querySelectorAll("[data-goto]")) button.addEventListener("click", () => goTo(button.dataset.goto));
addEventListener("hashchange", readAddress);
readAddress();
