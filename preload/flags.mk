# The shim runs inside other programs, so it takes none of the user's CFLAGS.
SHIM_FLAGS := -O2 -g -fPIC -ffreestanding -fvisibility=hidden -fno-stack-protector \
	-mgeneral-regs-only -fasynchronous-unwind-tables -U_FORTIFY_SOURCE -Ipreload
SHIM_LINK_INPUTS :=
SHIM_LINK_FLAGS := -shared -nostdlib
