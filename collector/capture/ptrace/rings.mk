RING_SOURCES := include/rings.c include/ring.c
COLLECTOR_SOURCES += $(RING_SOURCES)
