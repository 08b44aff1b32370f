# Makes a preview of every photo and clip in a folder, and one array of all the photos.
#
#     make -j8 -f previews.mk IN=holiday OUT=previews
#
# Stop it in any way and run it again: it resumes where it stopped. That needs no temporary names,
# no .DELETE_ON_ERROR and no pipefail. A tool's -o puts its file in place only on success,
# and a failure anywhere in a pipeline fails its last tool.

IN ?= .
OUT ?= previews
SIZE ?= 640x640
SQUARE ?= 224x224

FILES := $(sort $(wildcard $(IN)/*.*))
PHOTOS := $(filter $(addprefix %.,jpg jpeg png JPG JPEG PNG),$(FILES))
CLIPS := $(filter $(addprefix %.,mp4 mov mkv webm avi y4m MP4 MOV AVI),$(FILES))

ifneq ($(filter-out $(IN)/%,$(FILES)),)
$(error make cannot take the blank in the name that ends in "$(lastword $(filter-out $(IN)/%,$(FILES)))")
endif

# Each target depends on a stamp file with its settings, which is written only when they change.
stamp = $(shell mkdir -p $(OUT); echo '$(2)' | cmp -s - $(OUT)/.$(1) || echo '$(2)' >$(OUT)/.$(1))$(OUT)/.$(1)
FIT := $(call stamp,fit,$(IN) $(SIZE))
FILL := $(call stamp,fill,$(IN) $(SQUARE))

# A preview keeps the whole name of its source, so a.jpg and a.png do not collide.
.PHONY: all
all: $(PHOTOS:$(IN)/%=$(OUT)/%.jpg) $(CLIPS:$(IN)/%=$(OUT)/%.mp4) $(if $(PHOTOS),$(OUT)/photos.npy)

# Names reach the shell as variables, so no character in them means anything to it.
$(OUT)/%: export SOURCE = $<
$(OUT)/%: export TARGET = $@

$(OUT)/%.jpg: $(IN)/% $(FIT)
	iscale --fit $(SIZE) -- "$$SOURCE" | icolor --pixfmt rgb --quality 85 -o "$$TARGET"

$(OUT)/%.mp4: $(IN)/% $(FIT)
	iscale --fit $(SIZE) -o "$$TARGET" -- "$$SOURCE"

# u8 [N,H,W,3], in the natural order of the names. The folder changes when a photo is taken out.
$(OUT)/photos.npy: $(IN) $(PHOTOS) $(FILL)
	iscale --fill $(SQUARE) -- "$$SOURCE" | icolor --pixfmt rgb -o "$$TARGET"
