import gzip
import random

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import abm

EDGES = "1,2\n2,10\n10,1\n10,4\n"


@pytest.fixture
def read(tmp_path):
    def read(content, name="edges.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return abm.read_network(path, **options)

    return read


def edges_of(network):
    return [(network.nodes[a], network.nodes[b]) for a, b in network.edges.tolist()]


def assert_same(network, graph):
    assert sorted(network.nodes) == sorted(graph)
    assert len(network.edges) == graph.number_of_edges() - nx.number_of_selfloops(graph)
    assert all(graph.has_edge(*edge) for edge in edges_of(network))


@pytest.mark.parametrize(
    "content",
    [
        EDGES,
        "from,to\n" + EDGES,
        " Source , TARGET \n" + EDGES,
        "person,friend\n" + EDGES,
        "#from,to\n" + EDGES,
        "% a comment\n# another, too\n" + EDGES,
        "Friends\n\n" + EDGES,
        "Friends, 2020\nfrom,to\n" + EDGES,
        "from,to\n1,2\n2,10\nfrom,to\n10,1\n10,4\n",
        "\ufeff" + EDGES.replace(",", ";").replace("\n", "\r\n"),
        "1 2\n2\t10\n  10   1\n10 4\n",
        "1\t2\n2\t10\n10\t1\n" * 100 + "10 4\n",
        "1.0,2\n2,10.0\n10,1\n1.000000e+01,4\n",
        "1 2 0,5\n2 10 1,5\n10 1 2,5\n10 4 0,1\n",
        "1 2 {}\n2 10 {'weight': 2, 'kind': 'a'}\n10 1 {}\n10 4 {}\n",
        "id,target,source\n7,1,2\n8,2,10\n9,10,1\n6,10,4\n",
        ",0,1\n0,1,2\n1,2,10\n2,10,1\n3,10,4\n",
        "a,b,weight\n" + EDGES.replace("\n", ",3\n"),
        '"1","2"\n"2","1"\n"4","4"\n' + EDGES,
        gzip.compress(EDGES.encode()),
    ],
    ids=lambda content: repr(content[:30]) if isinstance(content, str) else "gzip",
)
def test_ways_to_write_one_edge_list(read, content):
    network = read(content)
    assert network.nodes == [1, 2, 4, 10]
    assert edges_of(network) == [(1, 2), (1, 10), (2, 10), (4, 10)]


def test_labels_that_look_missing_or_numeric_are_labels(read):
    assert read("from,to\nNA,null\n007,7\nAnn Lee,nan\n").nodes == [7, "007", "Ann Lee", "NA", "nan", "null"]


def test_labels_that_look_alike_are_one_node(read):
    assert read("from,to\nAnn Lee,Zo\u00e9\nAnn\u00a0Lee,Zoe\u0301\n").nodes == ["Ann Lee", "Zo\u00e9"]


def test_a_first_row_whose_label_recurs_is_an_edge(read):
    assert edges_of(read("ann bob\nbob cy\n")) == [("ann", "bob"), ("bob", "cy")]


def test_an_ambiguous_first_row_is_settled_by_header(read):
    content = "ann,bob\ncy,di\n"
    with pytest.raises(abm.InputError, match=r"line 1: 'ann' and 'bob' may be a header or an edge; name"):
        read(content)
    assert read(content, header=True).nodes == ["cy", "di"]
    assert read(content, header=False).nodes == ["ann", "bob", "cy", "di"]


def test_a_node_with_only_a_self_loop_stays(read):
    network = read("# Nodes: 3\r\n5\t6\r\n6\t5\r\n9\t9\r\n", capacity=1)
    assert (network.nodes, network.degrees().tolist(), network.capacity) == ([5, 6, 9], [1, 1, 0], 1)


def test_direction(read, tmp_path):
    assert edges_of(read("to,from\n1,2\n", directed=True)) == [(2, 1)]
    path = tmp_path / "arrows.graphml"
    nx.write_graphml(nx.DiGraph([(2, 1)]), path)
    assert edges_of(abm.read_network(path)) == [(2, 1)]
    assert edges_of(abm.read_network(path, directed=False)) == [(1, 2)]


def test_gml_without_labels_and_with_a_repeated_edge(read):
    nodes = "node [ id 3 ] node [ id 5 ] node [ id 8 ] "
    network = read(f"graph [ {nodes} {'edge [ source 3 target 5 ] ' * 2}]", "old.gml")
    assert (network.nodes, edges_of(network)) == ([3, 5, 8], [(3, 5)])


def test_three_weighted_edges_are_not_a_matrix(read):
    assert edges_of(read("1 2 5\n2 3 1\n3 1 2\n")) == [(1, 2), (1, 3), (2, 3)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("from,to\n", "no edges"),
        (random.Random(0).randbytes(500), "line 1 is not UTF-8"),
        ("# note\n1 2\n3\n4 5\n", "line 3 has only one cell"),
        ("from,to\n1,2\n\n3,\n", "line 4: an edge needs two ends"),
        ("3\n1,2\n4,5\n", "line 2 has 2 cells, where the table's first row has 1"),
        ("from,to\n-,-\n1,2\n", "line 2: an edge needs two ends"),
        ("1,2,friend\n2,3\n3,4\n", "line 2 has 2 cells"),
        ("3,\n1,2\n4,5\n", "line 1: an edge needs two ends"),
        ("ann\nbob,cy\ncy,di\n", "line 1"),
        ("1\n2\n3\n", "line 1: an edge needs two ends"),
        ("1 2 3 4\n2 3\n3 4\n", "line 2 has 2 cells"),
        ("0,1,1\n1,0,0\n1,0,0\n", "line 1: .*adjacency matrix"),
        (",a,b,c\na,0,2,1\nb,2,0,0\nc,1,0,0\n", "line 1: .*adjacency matrix"),
        ("a b c\n0 1 1\n1 0 0\n1 0 0\n", "line 1: .*adjacency matrix"),
        ("id,person,friend\n1,5,6\n2,6,7\n", "name the two columns"),
        ("1,2\n3,0.5\n", "line 2: the label '0.5'"),
        ("1,2\n3,1.23457E+11\n", "line 2: .*rounded by a spreadsheet"),
        ("1,2\n3,4 # new\n", "line 2: .*comments"),
        ("from,to\n#metoo,#love\n", "line 2 may be a comment or a row"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "junk",
)
def test_a_broken_edge_list_gets_one_line(read, content, message):
    with pytest.raises(abm.InputError, match=rf"^\S+edges.csv: .*{message}.*\Z"):
        read(content)


@pytest.mark.parametrize("name", ["broken.graphml", "broken.gml"])
def test_a_broken_graph_file_gets_one_line(read, tmp_path, name):
    with pytest.raises(abm.InputError, match=rf"{name}: cannot be read as G.*\Z"):
        read("<graphml>\n<graph", name)
    with pytest.raises(abm.InputError, match="no such file"):
        abm.read_network(tmp_path / "absent" / name)


@pytest.mark.parametrize("label", [int, lambda i: 7 * i + 100, "n{}".format], ids=["dense", "sparse", "text"])
@pytest.mark.parametrize("seed", range(3))
def test_every_format_gives_the_same_network(tmp_path, seed, label):
    rng = random.Random(seed)
    edges = [(label(rng.randrange(30)), label(rng.randrange(30))) for _ in range(120)]
    writers = {
        "g.graphml": lambda path: nx.write_graphml(nx.MultiGraph(edges), path),
        "g.gml.gz": lambda path: nx.write_gml(nx.Graph(edges), path),
        "g.edgelist": lambda path: nx.write_edgelist(nx.Graph(edges), path),
        "g.csv": lambda path: pd.DataFrame(edges).to_csv(path),
        "g.xlsx": lambda path: pd.DataFrame(edges, columns=["From", "To"]).to_excel(path, index=False),
        "g.parquet": lambda path: pd.DataFrame(edges, columns=["a", "b"]).to_parquet(path),
    }
    networks = []
    for name, write in writers.items():
        rng.shuffle(edges)
        write(tmp_path / name)
        networks.append(abm.read_network(tmp_path / name))
    assert_same(networks[0], nx.Graph(edges))
    for network in networks[1:]:
        assert network.nodes == networks[0].nodes
        assert np.array_equal(network.edges, networks[0].edges)


def test_the_coauthorship_network(public_data):
    path = public_data("CA-GrQc.txt")
    network = abm.read_network(path)
    assert (network.size, len(network.edges)) == (5242, 14484)
    graph = nx.empty_graph(network.size)
    graph.add_edges_from(network.edges.tolist())
    assert nx.number_connected_components(graph) == 355
    assert_same(network, nx.read_edgelist(path, nodetype=int))


def test_the_twitch_network(public_data):
    path = public_data("twitch_ENGB_edges.csv")
    network = abm.read_network(path)
    assert (network.size, len(network.edges)) == (7126, 35324)
    assert_same(network, nx.parse_edgelist(path.read_text().splitlines()[1:], delimiter=",", nodetype=int))


@pytest.mark.parametrize("end", ["NA", "NaN", "n/a", "#DIV/0!", "\N{FULLWIDTH DIGIT ONE}"])
def test_a_missing_or_odd_end_among_integers_is_no_node(read, end):
    with pytest.raises(abm.InputError, match="line 3: "):
        read(f"from,to\n1,2\n2,{end}\n3,{end}\n")
