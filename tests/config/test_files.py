import pytest

from apitest.config.files import expand, read_lines
from apitest.config.parser import MAX_LENGTH
from apitest.core.errors import UsageError

FIRST, SECOND = 'paddle.abs(Tensor([2],"float32"), )', 'paddle.einsum("a#b", )'


def configs(path):
    return [line.config for line in read_lines([str(path)])]


@pytest.mark.parametrize(
    "content",
    [
        f"{FIRST}\n{SECOND}".encode(),
        f"\ufeff{FIRST}\r\n{SECOND}\r\n".encode(),
        f"{FIRST}\r{SECOND}\r".encode(),
        f"\ufeff{FIRST}\n\ufeff{SECOND}\n".encode(),
        f"# title\n\n\t{FIRST}  # it's small\n   \n{SECOND}#\n".encode(),
        f"# 测试\n{FIRST}\n{SECOND}\n".encode("gbk"),
    ],
    ids=["clean", "windows", "old-mac", "concatenated", "comments", "gbk-comment"],
)
def test_files_as_people_save_them(tmp_path, content):
    (tmp_path / "a.txt").write_bytes(content)
    assert configs(tmp_path / "a.txt") == [FIRST, SECOND]


def test_a_line_knows_where_it_stood(tmp_path):
    (tmp_path / "a.txt").write_text(f"# title\n\n  {FIRST}\n")
    (line,) = read_lines([str(tmp_path / "a.txt")])
    assert line.locate(5) == f"{tmp_path}/a.txt:3:7"


def test_an_overlong_line_is_cut_and_the_next_is_kept(tmp_path):
    (tmp_path / "a.txt").write_text("x" * (3 * MAX_LENGTH) + f"\n{FIRST}\n")
    long, following = configs(tmp_path / "a.txt")
    assert MAX_LENGTH < len(long) < MAX_LENGTH + 10
    assert following == FIRST


def test_utf16_is_named_as_the_cause(tmp_path):
    (tmp_path / "a.txt").write_text(FIRST, encoding="utf-16")
    with pytest.raises(UsageError, match="UTF-16"):
        configs(tmp_path / "a.txt")


def test_globs_directories_and_missing_files(tmp_path):
    for name in ("b.txt", "a.txt", "[x].txt"):
        (tmp_path / name).touch()
    assert expand([f"{tmp_path}/?.txt", f"{tmp_path}/[x].txt"]) == [
        f"{tmp_path}/{name}" for name in ("a.txt", "b.txt", "[x].txt")
    ]
    with pytest.raises(UsageError, match="is a directory"):
        expand([str(tmp_path)])
    with pytest.raises(UsageError, match="no such file"):
        expand([f"{tmp_path}/c.txt"])
