"""A record as people read it."""

from apitest.core.verdict import Verdict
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
