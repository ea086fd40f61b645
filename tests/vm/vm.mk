# `make check-vm` tests under Debian's kernel what most build machines lack: autofs, NFS and Yama.

VM_DIR := $(BUILD)/vm

$(VM_DIR)/automounter: tests/vm/automounter.c
	@mkdir -p $(@D)
	$(CC) $(SUBJECT_FLAGS) -o $@ $<

check-vm: all $(VM_DIR)/automounter
	tests/vm/run $(BUILD)

.PHONY: check-vm
