from .agglomerative.agdl import agdl as agdl
from .agglomerative.gdmp2 import gdmp2 as gdmp2
from .agglomerative.greedy_modularity import greedy_modularity as greedy_modularity
from .agglomerative.walktrap import walktrap as walktrap
from .cliques.kclique import kclique as kclique
from .divisive.conga import conga as conga
from .divisive.conga import congo as congo
from .divisive.girvan_newman import girvan_newman as girvan_newman
from .edges.hierarchical_link_community import hierarchical_link_community as hierarchical_link_community
from .flow.der import der as der
from .flow.markov_clustering import markov_clustering as markov_clustering
from .inference.big_clam import big_clam as big_clam
from .inference.em import em as em
from .local.ego_networks import ego_networks as ego_networks
from .local.frc_fgsn import frc_fgsn as frc_fgsn
from .local.lais2 import lais2 as lais2
from .local.lemon import lemon as lemon
from .local.lfm import lfm as lfm
from .local.multicom import multicom as multicom
from .local.node_perception import node_perception as node_perception
from .local.overlapping_seed_set_expansion import (
    overlapping_seed_set_expansion as overlapping_seed_set_expansion,
)
from .local.scan import scan as scan
from .multilevel.constant_potts import cpm as cpm
from .multilevel.constant_potts import rber_pots as rber_pots
from .multilevel.modularity import leiden as leiden
from .multilevel.modularity import louvain as louvain
from .multilevel.modularity import rb_pots as rb_pots
from .multilevel.significance import significance_communities as significance_communities
from .multilevel.surprise import surprise_communities as surprise_communities
from .propagation.angel import angel as angel
from .propagation.async_fluid import async_fluid as async_fluid
from .propagation.demon import demon as demon
from .propagation.label_propagation import label_propagation as label_propagation
from .propagation.slpa import slpa as slpa
from .propagation.spinglass import spinglass as spinglass
from .spectral.eigenvector import eigenvector as eigenvector
