"""Other sizes and ranks for a program's tensors. They are only guesses, as in arguments.py."""

from dataclasses import replace
from random import Random

from apitest.config.dimensions import Site, resize, size_groups, tensors_by_path, with_value
from apitest.config.program import Program
from apitest.corpus.calls import elements
from apitest.corpus.mutations import site_sets

_SMALL = (2, 2, 3, 3, 4, 5, 6, 7, 8, 11, 13)
_AROUND_WIDTHS = (15, 16, 17, 31, 32, 33, 63, 64, 65)
"""Either side of the widths of vector registers."""
LONG = ((127, 128, 129, 255, 256, 257), (1023, 1024, 1025, 2049, 4096, 4099), (16385, 32771, 65537))
"""Either side of block widths, and then long enough for a kernel to use several threads or passes."""
_MOST_AXES = 6
Shape = tuple[int, ...]


def tied_sites(random: Random, program: Program) -> tuple[int, tuple[Site, ...]]:
    """A size, and places that have it. Sizes may be equal by need or by chance, so it may be only some."""
    groups = [group for group in size_groups(program) if group.axes or not program.tensors()]
    if not groups:
        return 0, ()
    (group,) = random.choices(groups, [len(group.axes) or 1 for group in groups])
    whole, parts = site_sets(program, group)
    some = tuple(site for site in group.axes if random.random() < 0.5)
    return group.size, random.choice(random.choice([whole, whole, parts or whole, [some]]))


def resized(random: Random, program: Program) -> Program:
    old, sites = tied_sites(random, program)
    return resize(program, sites, other_size(random, old))


def scaled_down(program: Program, most: int) -> Program:
    """With its largest sizes cut until it has at most `most` elements. A model's calls are slow to try."""
    for group, size in zip(size_groups(program), (48, 32, 24, 16, 12, 8)):
        if elements(program) > most and group.size > size:
            program = resize(program, group.sites, size)
    return program


def other_size(random: Random, old: int) -> int:
    """At least 2."""
    return max(random.choice(random.choice([_SMALL, _SMALL, _SMALL, _AROUND_WIDTHS, (2 * old, 3 * old)])), 2)


def broadcast(random: Random, program: Program) -> Program:
    """One tensor has some axes of size 1, or lacks its leading ones."""
    tensors = list(tensors_by_path(program).items())
    if len(tensors) < 2:
        return program
    path, tensor = random.choice(tensors)
    return with_value(program, path, replace(tensor, shape=broadcastable(random, tensor.shape), strides=None))


def broadcastable(random: Random, shape: tuple[int, ...]) -> tuple[int, ...]:
    if random.random() < 0.5:
        return tuple(1 if random.random() < 0.5 else size for size in shape)
    return shape[random.randint(0, len(shape)) :]


def model_like(random: Random) -> tuple[int, ...]:
    """Of an image, a sequence, a matrix or a vector."""
    (rank,) = random.choices((1, 2, 3, 4, 5), (1, 5, 4, 9, 1))
    shape = random.choices((2, 3, 4, 5, 6, 8) if rank < 5 else (2, 3, 4), k=rank)
    if rank > 2:
        shape[0] = random.choice((1, 2))
    if random.random() < 0.2:
        shape[random.randrange(rank)] = random.choice((1, 16, 17, 32, 33))
    return tuple(shape)


def reranked(random: Random, program: Program, may_broadcast: bool) -> Program:
    """A tensor gains or loses an axis, and mostly others do with it."""
    if not (tensors := list(tensors_by_path(program).items())):
        return program
    chosen = random.choice(tensors) if may_broadcast else tensors[0]
    rank = len(chosen[1].shape)
    choices = [[pair for pair in tensors if len(pair[1].shape) == rank]]
    choices.append([pair for pair in tensors if pair[1].shape[:1] == chosen[1].shape[:1]])
    if may_broadcast:
        choices.append([chosen])
    grows = not rank or (rank < _MOST_AXES and random.random() < 0.65)
    place = random.choice([0, random.randint(0, rank if grows else rank - 1)])
    size = random.choice((1, 2, 3, 5) if may_broadcast else (2, 3, 5))
    for path, tensor in random.choice(choices):
        before, after = tensor.shape[:place], tensor.shape[place:]
        shape = (*before, size, *after) if grows else (*before, *after[1:])
        program = with_value(program, path, replace(tensor, shape=shape, strides=None))
    return program


def restrided(random: Random, program: Program) -> Program:
    """Some tensors become views: transposed, with gaps, or both."""
    for path, tensor in tensors_by_path(program).items():
        if tensor.size > 1 and random.random() < 0.7:
            strides = [0] * len(tensor.shape)
            step = random.choice((1, 2) if len(tensor.shape) > 1 else (2, 3))
            for axis in random.sample(range(len(strides)), len(strides)):
                strides[axis] = step
                step *= tensor.shape[axis] + random.choice((0, 0, 1))
            program = with_value(program, path, replace(tensor, contiguous=False, strides=tuple(strides)))
    return program


def followed(random: Random, shape: Shape, old: Shape, new: Shape) -> Shape:
    """`shape`, as it may have to be when another tensor's goes from `old` to `new`."""
    if shape == old:
        return new
    paired = list(zip(reversed(old), reversed(new)))
    by_size = dict(random.sample(paired, len(paired)))
    follows_unaligned = len(shape) <= 2 or random.random() < 0.4
    sizes = []
    for back, size in enumerate(reversed(shape)):
        if size > 1 and back < len(paired) and paired[back][0] == size:
            sizes.append(paired[back][1])
        else:
            sizes.append(by_size.get(size, size) if size > 1 and follows_unaligned else size)
    return tuple(reversed(sizes))
