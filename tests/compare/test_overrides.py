import pytest

from apitest.compare.overrides import Overrides
from apitest.compare.tolerance import Override
from apitest.core.errors import UsageError
from apitest.settings import Settings


def overrides(tmp_path, text):
    (tmp_path / "t.yaml").write_text(text)
    return Overrides(Settings("accuracy", tolerances=str(tmp_path / "t.yaml")))


def test_the_paddle_prefix_may_be_left_out_and_an_exact_name_wins(tmp_path):
    rules = overrides(
        tmp_path,
        """apis:
  nn.functional.*: {bitwise: true}
  nn.functional.softmax: {atol: 1e-3}
  paddle.fft.*: {rtol: 0.5}
  paddle.of_a_later_version: {atol: 1}
  apitest.kernels.rms_norm: {atol: 1}
""",
    )
    assert rules.of(["paddle.nn.functional.softmax"]) == Override(atol=1e-3)
    assert rules.of(["paddle.nn.functional.relu"]) == Override(bitwise=True)
    assert rules.of(["paddle.fft.fft", "paddle.abs"]) == Override(rtol=0.5)
    assert rules.of(["paddle.abs"]) is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("apis:\n  abs: {atol: 1}\npaddle.sin: {atol: 1}", "unknown key 'paddle.sin'"),
        ("apis: {abs: {atol: .inf}}", "atol must be a finite number"),
        ("apis: {abs: {rtol: .nan}}", "rtol must be a finite number"),
        ("apis: {abs: {rtol: -1}}", "from 0 up"),
        ("apis: {abs: {atol: yes}}", "finite number"),
        ("apis: {abs: {atoll: 1}}", "Did you mean atol"),
        ("apis: {paddle.matmull: {atol: 1}}", "Did you mean paddle.matmul"),
        ("apis: {leaky_relu: {atol: 1}}", "paddle.nn.functional.leaky_relu"),
        ("apis: {paddle.ftt.*: {atol: 1}}", "would never apply"),
    ],
)
def test_a_rule_that_cannot_be_meant_is_refused(tmp_path, text, cause):
    with pytest.raises(UsageError, match=cause):
        overrides(tmp_path, text)
