from .flow.der import der as der
from .inference.em import em as em
from .propagation.async_fluid import async_fluid as async_fluid
from .propagation.label_propagation import label_propagation as label_propagation
from .propagation.spinglass import spinglass as spinglass
from .spectral.eigenvector import eigenvector as eigenvector
