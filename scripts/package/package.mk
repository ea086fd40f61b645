PREFIX ?= /usr/local
PACKAGED_PROGRAM := $(BUILD)/dist/fstrace

# The scripts take these from the environment, where any character is safe.
install uninstall deb dist: export PREFIX := $(PREFIX)
install uninstall deb dist: export DESTDIR := $(DESTDIR)

install: all
	scripts/package/files install $(PROGRAM) $(SHIM)

uninstall:
	scripts/package/files remove $(PROGRAM) $(SHIM)

deb: all
	scripts/package/deb $(VERSION) $(PROGRAM) $(SHIM) $(BUILD)

dist: $(PACKAGED_PROGRAM) $(SHIM)
	scripts/package/tarball $(VERSION) $(PACKAGED_PROGRAM) $(SHIM) $(BUILD)

# The bundled libraries come first, and then wherever a system may keep glibc.
$(PACKAGED_PROGRAM): $(COLLECTOR_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/../lib/fstrace' \
		$(RPATH:%=-Wl,-rpath,%) -Wl,-rpath,/lib64 -o $@ $(COLLECTOR_OBJECTS) $(COLLECTOR_LIBS)

check-install: deb dist
	scripts/package/verify $(BUILD)/fstrace_$(VERSION)_*.deb $(BUILD)/fstrace-$(VERSION)-*.tar.gz

.PHONY: install uninstall deb dist check-install
