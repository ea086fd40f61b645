# html.c takes these in with .incbin, which the compiler does not list as dependencies.
$(BUILD)/collector/collector/output/export/html.c.o: \
	$(wildcard $(addprefix collector/output/export/*.,html css js))
