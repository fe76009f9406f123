"""Reasons for exemptions that several families share. `coverage --exemptions` shows them."""

AN_EPSILON = "Like `epsilon`, it only guards a division, so its eighth digit means nothing."
A_SCALE = "A scale is part of how quantised numbers are stored, and changes only with them."
QUANTISES = (
    "It is rounded to 8 bits or fewer, which is piecewise constant. Scales only say how that is stored."
)
AFTER_BACKWARD = "An optimizer's step follows backward, and is no part of the graph."
TAKES_STEPS = "the line stands for a training loop in dygraph, which copies, saves and reloads its state"
IS_BACKWARD = "It is itself a step of a backward pass."

INDICES = "Indices, offsets and lengths must fit the other arguments."
PROBABILITIES = "Probabilities lie between 0 and 1."
WEIGHTS = "Weights are positive and finite."
SCALES = "The scale of a quantised tensor is positive and finite."
NO_INTEGER_FOR_NAN = "The result may be quantised, and no integer is the right one for NaN or infinity."
OVERFLOW = "Large integers would overflow, which is not defined."
DISTRIBUTION = "Other values are not the parameters of a distribution."
PLACES = "Boxes and offsets are finite places in an image, and their sizes and scores are positive."
