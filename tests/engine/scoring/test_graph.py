"""A graph from a session file is run only if it is plain arithmetic."""

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

from fsosr import UserError
from fsosr.scoring.graph import Graph


def adding(tensor, operator="Add", domain=""):
    sides = ([helper.make_tensor_value_info(name, TensorProto.FLOAT, [None])] for name in ("sizes", "sum"))
    node = helper.make_node(operator, ["sizes", "one"], ["sum"], domain=domain)
    graph = helper.make_graph([node], "adding", *sides, [tensor])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)
    return Graph(model.SerializeToString())


@pytest.fixture
def one():
    return numpy_helper.from_array(np.ones(1, np.float32), "one")


def test_plain_arithmetic_is_run(one):
    assert adding(one)(sizes=np.arange(2))["sum"].tolist() == [1, 2]


def test_a_graph_that_reads_a_file_is_refused(one):
    one.ClearField("raw_data")
    one.data_location = TensorProto.EXTERNAL
    one.external_data.add(key="location", value="weights.bin")
    with pytest.raises(UserError, match="more than plain arithmetic"):
        adding(one)(sizes=np.arange(2))


@pytest.mark.parametrize(("operator", "domain"), [("Add", "com.example"), ("Loop", "")])
def test_a_custom_operator_or_a_loop_is_refused(one, operator, domain):
    with pytest.raises(UserError, match="more than plain arithmetic"):
        adding(one, operator, domain)(sizes=np.arange(2))


def test_a_graph_that_was_cut_short_is_called_damaged(one):
    with pytest.raises(UserError, match="is damaged"):
        Graph(adding(one).data[:40])(sizes=np.arange(2))
