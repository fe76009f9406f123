"""Time programs, objects, second derivatives, fuzzing and shrinking, each on a small and a large input.

python benchmarks/features.py [NAME ...]
"""

import sys
import tempfile

from everything import measure

X = 'Tensor({},"float32")'


def chain(calls, shape, last="x.sum(-1)"):
    steps = ["x = x.tanh()", "x = x * 1.5 + y", "x = paddle.nn.functional.softmax(x)"]
    body = "; ".join(steps[number % len(steps)] for number in range(calls))
    return f"x = {X.format(shape)}; y = {X.format(shape[-1:])}; {body}; {last}"


def on(mode, config, *options):
    return ("--mode", mode, "--config", config, *options)


def encoder(width, shape):
    return f"paddle.nn.TransformerEncoderLayer({width}, 4, {4 * width}).eval()({X.format(shape)})"


def adamw(shape):
    return f"paddle.optimizer.AdamW(0.01, parameters=[{X.format(shape)}])"


def gamma(shape):
    return f"paddle.distribution.Gamma({X.format(shape)}, {X.format(shape)}).sample()"


def convolution(shape):
    return f"paddle.nn.functional.conv2d({X.format(shape)}, {X.format([16, shape[1], 3, 3])}).tanh()"


# Paddle 3.3.1 gives the value of masked_fill a wrong gradient.
WRONG = f"x.masked_fill(y > 0, {X.format([])}).sin()"
SHORT, LONG = (6, [4, 8]), (90, [64, 256])
FEATURES = {
    "program in accuracy": [on("accuracy", chain(*size)) for size in (SHORT, LONG)],
    "program in cinn_vs_dygraph": [on("cinn_vs_dygraph", chain(*size)) for size in (SHORT, LONG)],
    "program in inference": [on("inference", chain(*size)) for size in (SHORT, LONG)],
    "naming the wrong call": [on("accuracy", chain(*size, WRONG)) for size in (SHORT, LONG)],
    "shrink": [("shrink", *on("accuracy", chain(*size, WRONG))) for size in (SHORT, LONG)],
    "layer": [on("accuracy", encoder(8, [2, 3, 8])), on("accuracy", encoder(256, [8, 64, 256]))],
    "optimizer": [on("accuracy", adamw(shape)) for shape in ([4, 5], [1024, 1024])],
    "distribution": [on("accuracy", gamma(shape)) for shape in ([3], [512, 512])],
    "--order 2": [on("accuracy", convolution(s), "--order", 2) for s in ([1, 2, 5, 5], [8, 32, 56, 56])],
    "fuzz": [("fuzz", "--api", "cumsum", "--mode", "accuracy", "--count", count) for count in (100, 2000)],
}


def main(only):
    print("| Feature | Small | Large |\n|---|---|---|")
    for name, commands in FEATURES.items():
        if only and name not in only:
            continue
        cells = []
        for command in commands:
            with tempfile.TemporaryDirectory() as logs:
                where = () if command[0] == "shrink" else ("--log-dir", logs)
                cells.append(measure(sys.executable, "-m", "apitest", *command, *where))
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
