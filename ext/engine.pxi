# The engine: arrays and numbers in and out.
#
# It is one translation unit, so that hot helpers inline across concepts, and it is compiled once for each instruction
# set. Each file uses only those above it.

cimport cython

import numpy as np

include "lanes.pxi"
include "memory.pxi"
include "numbers.pxi"
include "random.pxi"
include "distributions.pxi"
include "operators.pxi"

include "species_tree.pxi"
include "species_prior.pxi"
include "gene_tree.pxi"
include "site_model.pxi"
include "locus.pxi"
include "pruning.pxi"
include "history.pxi"

include "focus.pxi"
include "window.pxi"
include "grafting.pxi"
include "likeness.pxi"
include "count_moves.pxi"
include "rerooting.pxi"
include "coalescent_draw.pxi"
include "parsimony.pxi"
include "pruning_moves.pxi"
include "lifting.pxi"
include "guided_sweep.pxi"
include "phase_moves.pxi"
include "site_moves.pxi"
include "rate_moves.pxi"
include "tally.pxi"
include "stretch.pxi"
include "stretch_moves.pxi"
include "hazard_map.pxi"
include "map_moves.pxi"

include "chain.pxi"
include "densities.pxi"
include "checks.pxi"
include "count_phase.pxi"
include "pruning_phase.pxi"
include "building.pxi"
include "state.pxi"
include "sampler.pxi"
