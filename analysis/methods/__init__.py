"""The built-in analyses: a package a subject, with each analysis in a file of its own name."""

_SUBJECTS = {
    "atlas": ("atlas",),
    "activity": ("overview", "behaviour", "drift", "psth", "raster", "trial", "population", "lfp"),
    "population": ("timecourse", "decode", "generalisation", "importance", "grid", "trajectories"),
    "units": ("selectivity", "driven"),
    "studies": ("survey", "sweep", "compare", "contexts", "breakdown", "ablation", "reaction"),
    "scalespace": ("scalespace", "signatures", "joint", "countfit"),
    "clusters": ("clusters", "association"),
    "tuning": ("tuning", "information", "discrimination", "learning"),
    "ica": ("ica",),
}
# Each is imported when first asked for, so that one analysis does not wait for the libraries of all.
MODULES = {name: f"{__name__}.{subject}.{name}" for subject, names in _SUBJECTS.items() for name in names}
