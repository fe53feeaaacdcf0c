import subprocess
import sys

from coterie.registry.methods import all_methods

# In a new process, a kernel has a signature only once it has been compiled or loaded.
SCRIPT = """
import io, sys
import networkx as nx
import coterie
from coterie import algorithms, benchmark, ensemble, evaluation, viz
from coterie.cli.commands.warm_up import warm_up
from numba.core.dispatcher import Dispatcher

def compiled():
    modules = [module for name, module in sys.modules.items() if name.startswith("coterie")]
    values = [value for module in modules for value in vars(module).values()]
    kernels = [value for value in values if isinstance(value, Dispatcher) and value.signatures]
    return {(kernel.__name__, len(kernel.signatures)) for kernel in kernels}

warm_up()
before = compiled()
graph = nx.les_miserables_graph()
found, cover = algorithms.leiden(graph, n_communities=4), algorithms.kclique(graph, 5)
evaluation.evaluate(cover), evaluation.compare(found, algorithms.slpa(graph))
evaluation.compare(found, ensemble.consensus(graph)), evaluation.assess(graph, found)
viz.plot_network_clusters(graph, found), viz.plot_community_graph(graph, found)
benchmark.LFR(500, 2.5, 1.5, 0.3, average_degree=10, seed=1)
coterie.read_graph(io.StringIO("*Vertices 2\\n1 a\\n2 b\\n*Edges\\n1 2\\n"), format="pajek")
coterie.read_graph(io.StringIO('<gexf><graph><node id="1" label="a"/></graph></gexf>'))
coterie.read_graph(io.StringIO("graph [ node [ id 1 size 2.5 shape [ x 1 ] ] ]"))
print(len(before) > 100, sorted(compiled() - before))
"""


def test_after_warming_up_everyday_work_compiles_nothing():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert done.stdout == "True []\n", done.stderr
    assert f"{sum(method.built_in for method in all_methods())} methods and all the rest ready" in done.stderr
