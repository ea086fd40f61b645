# Subjects are the small programs that tests trace. NAME.c, NAME.cc, NAME.S and NAME.go become
# $(SUBJECT_DIR)/NAME, and libNAME.c becomes libNAME.so. Comments in the source ask for more:
#
#   // variants: static musl    also builds NAME.static and NAME.musl, from the table below
#   // flags: -luring           adds compiler and linker flags; -lNAME finds a libNAME.so from here
#
# Where a toolchain is missing, NAME.missing says so, and the tests that need NAME are skipped.

SUBJECT_DIR ?= $(BUILD)/subjects
SUBJECT_FLAGS := -O2 -g -D_GNU_SOURCE $(WARNINGS)

compile.c := $(CC)
compile.cc := $(CXX)
compile.S := $(CC)
compile.c.static := $(CC) -static
compile.c.static-pie := $(CC) -static-pie -fPIE
compile.c.no-pie := $(CC) -no-pie -fno-PIE
compile.c.fortified := $(CC) -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2
compile.c.no-plt := $(CC) -fno-plt
compile.c.musl := musl-gcc
compile.c.musl-static := musl-gcc -static
compile.c.i386 := $(CC) -m32
compile.c.i386-static := $(CC) -m32 -static
compile.c.jemalloc := $(CC) -Wl,--no-as-needed -ljemalloc
compile.c.gcc-asan := gcc -fsanitize=address
compile.c.gcc-tsan := gcc -fsanitize=thread
compile.c.gcc-lsan := gcc -fsanitize=leak
compile.c.clang-asan := clang -fsanitize=address
compile.c.clang-tsan := clang -fsanitize=thread
compile.c.clang-lsan := clang -fsanitize=leak
compile.cc.static := $(CXX) -static
compile.S.static := $(CC) -static
compile.S.i386 := $(CC) -m32
compile.go := CGO_ENABLED=0 go build
compile.go.cgo := CGO_ENABLED=1 go build -ldflags=-linkmode=external

SUBJECT_SOURCES := $(sort $(wildcard $(addprefix tests/subjects/*.,c cc S go)))
LIBRARY_SOURCES := $(filter tests/subjects/lib%,$(SUBJECT_SOURCES))
SUBJECT_LIBRARIES := $(patsubst tests/subjects/%,$(SUBJECT_DIR)/%.so,$(basename $(LIBRARY_SOURCES)))
# Words of the form SOURCE:VARIANT.
SUBJECT_VARIANTS := $(shell awk '/^\/\/ variants:/ { for (i = 3; i <= NF; i++) print FILENAME ":" $$i }' \
	/dev/null $(SUBJECT_SOURCES))

# $(call subject_rule,SOURCE,OUTPUT SUFFIX,COMPILER,PREREQUISITES)
define subject_rule
subjects: $(SUBJECT_DIR)/$(basename $(notdir $1))$2
$(SUBJECT_DIR)/$(basename $(notdir $1))$2: $1 $(wildcard tests/subjects/*.h) | $4
	$(if $3,,$$(error $1 asks for an unknown variant: $2))
	@tests/support/build-subject $$@ $$< '$(SUBJECT_FLAGS)' $3
endef
variant_rule = $(call subject_rule,$1,.$2,$(compile$(suffix $1).$2),$(SUBJECT_LIBRARIES))

$(foreach source,$(LIBRARY_SOURCES),\
	$(eval $(call subject_rule,$(source),.so,$(compile$(suffix $(source))) -shared -fPIC)))
$(foreach source,$(filter-out $(LIBRARY_SOURCES),$(SUBJECT_SOURCES)),\
	$(eval $(call subject_rule,$(source),,$(compile$(suffix $(source))),$(SUBJECT_LIBRARIES))))
$(foreach pair,$(SUBJECT_VARIANTS),\
	$(eval $(call variant_rule,$(firstword $(subst :, ,$(pair))),$(lastword $(subst :, ,$(pair))))))

.PHONY: subjects
subjects:
