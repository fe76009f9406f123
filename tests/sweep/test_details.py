"""A record as people read it."""

from apitest.core.verdict import Finding, Verdict
from apitest.settings import Settings
from apitest.sweep.details import describe_record

ROUTINE = "I0104 19:34:36.026317 22672 pir_interpreter.cc:1606] New Executor is Running ...\n"
WARNING = "W0104 19:34:35.956522 22672 eager_utils.cc:3584] out is not supported\n"


def described(output):
    return describe_record(Verdict("paddle.abs()", output=output).to_record(), Settings("accuracy"))


def test_routine_log_lines_are_left_out_and_warnings_stay():
    text = described(ROUTINE + WARNING + ROUTINE)
    assert WARNING in text
    assert "New Executor" not in text
    assert "the worker printed" not in described(ROUTINE)


def test_the_finding_that_fails_a_case_comes_before_those_that_are_known():
    listed = Finding("paddle_accuracy", "compare forward", "value", "listed")
    new = Finding("paddle_error", "dygraph backward", "error", "new")
    record = Verdict("paddle.abs()", 0, [listed, new]).to_record()
    record["findings"][0]["excused"] = True
    assert describe_record(record, Settings("accuracy")).splitlines()[1:5] == [
        "  paddle_error in dygraph backward (error): severity medium",
        "    new",
        "  paddle_accuracy in compare forward (value): severity critical, but known",
        "    listed",
    ]
