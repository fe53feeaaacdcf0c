from .abcd import ABCD as ABCD
from .blocks import GRP as GRP
from .blocks import PP as PP
from .blocks import RPG as RPG
from .blocks import SBM as SBM
from .lfr import LFR as LFR
