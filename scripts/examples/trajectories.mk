# From a video for each camera and their calibration to trajectories, with images.
#
#     make -j2 -f trajectories.mk VIDEOS='cam*.mp4' CAMERAS=rig.toml GRID='--voxel 0.02' OUT=found
#
# A video's name without its extension is its camera's name in the calibration. In OUT:
#
#     tracks.csv, tracks.svg   the trajectories, and their plot
#     peaks.csv                what was found in each frame
#     seen.png, .ply, .nrrd    all that moved: along z, as points, and as a volume
#
# Only the first step reads the videos. It is not done again for other TRACK or PEAKS options, so
# those are quick to try. A failure anywhere in a pipeline fails its last tool, which then leaves
# its file as it was.

VIDEOS ?= $(wildcard *.mp4)
CAMERAS ?= rig.toml
OUT ?= trajectories

# Options of vmotion, vvoxel, vpeaks and vtrack.
MOTION ?=
GRID ?=
PEAKS ?=
TRACK ?=

INPUTS := $(sort $(foreach video,$(VIDEOS),$(or $(wildcard $(video)),$(video))))
ifeq ($(INPUTS),)
$(error found no videos: name them with VIDEOS=)
endif

# Each step depends on a stamp file with its options, which is written only when they change.
stamp = $(shell mkdir -p $(OUT); echo '$(2)' | cmp -s - $(OUT)/.$(1) || echo '$(2)' >$(OUT)/.$(1))$(OUT)/.$(1)

.PHONY: all
all: $(addprefix $(OUT)/,tracks.csv tracks.svg seen.png seen.ply seen.nrrd)

$(OUT)/motion.tsr: $(INPUTS) $(call stamp,motion,$(INPUTS) $(MOTION))
	vmotion $(MOTION) $(INPUTS) -o $@

$(OUT)/grids.tsr: $(OUT)/motion.tsr $(CAMERAS) $(call stamp,grids,$(CAMERAS) $(GRID))
	vvoxel --cameras $(CAMERAS) $(GRID) $< -o $@

$(OUT)/peaks.csv: $(OUT)/grids.tsr $(call stamp,peaks,$(PEAKS))
	vpeaks $(PEAKS) $< -o $@

# A pattern rule makes both of its targets at once.
%/tracks.csv %/tracks.svg: %/peaks.csv $(call stamp,tracks,$(TRACK))
	vtrack $(TRACK) $< --plot $*/tracks.svg -o $*/tracks.csv

$(OUT)/seen.tsr: $(OUT)/motion.tsr $(CAMERAS) $(OUT)/.grids
	vvoxel --cameras $(CAMERAS) $(GRID) --accumulate $< -o $@

# As in the plot's top view, x runs to the right and y upwards.
$(OUT)/seen.png: $(OUT)/seen.tsr
	tfold max --axis 2 $< | tcat --permute 1,0 | tslice ::-1 | icolor --colormap viridis -o $@

$(OUT)/seen.ply $(OUT)/seen.nrrd: $(OUT)/seen.tsr
	tcat $< -o $@
