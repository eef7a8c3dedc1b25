# The public names. `__init__.py` reads this file, and imports each name on its first use.

from .analysis.core import options as options
from .analysis.core.context import Context as Context
from .analysis.core.fields.folds import FoldFields as FoldFields
from .analysis.core.fields.folds import PermutationFields as PermutationFields
from .analysis.core.fields.rates import SmoothingFields as SmoothingFields
from .analysis.core.fields.study import StudyFields as StudyFields
from .analysis.core.fields.trials import EventFields as EventFields
from .analysis.core.fields.trials import LabelFields as LabelFields
from .analysis.core.fields.trials import TrialFields as TrialFields
from .analysis.core.fields.windows import BinFields as BinFields
from .analysis.core.fields.windows import SlidingFields as SlidingFields
from .analysis.core.params import param as param
from .analysis.core.request import Request as Request
from .analysis.core.trials import describe_trials as describe_trials
from .analysis.core.trials import resolve_trials as resolve_trials
from .analysis.core.trials import select_trials as select_trials
from .analysis.data.lfp import Lfp as Lfp
from .analysis.data.memory import from_counts as from_counts
from .analysis.data.memory import from_neo as from_neo
from .analysis.data.memory import from_pynapple as from_pynapple
from .analysis.data.memory import from_spikes as from_spikes
from .analysis.data.references import open_data as open_data
from .analysis.data.session import Session as Session
from .analysis.data.study import Study as Study
from .analysis.errors import InputError as InputError
from .analysis.features.selection import Selection as Selection
from .analysis.features.windows import Windows as Windows
from .analysis.methods.population.arrays import DecodedTimecourse as DecodedTimecourse
from .analysis.methods.population.arrays import decode_timecourse as decode_timecourse
from .analysis.runtime.plugins import load_plugin as load_plugin
from .analysis.runtime.plugins import register as register
from .analysis.work import parallel_map as parallel_map
from .api import Result as Result
from .api import run as run
from .dashboard.components.page import Card as Card
from .dashboard.components.page import Page as Page
from .dashboard.components.page import set_window as set_window
from .dashboard.pages import register_page as register_page
from .dashboard.plotting.panel import Panel as Panel
from .dashboard.plotting.plot import Plot as Plot
from .dashboard.server import serve as serve

__version__: str
