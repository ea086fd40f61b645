# The shim runs inside other programs, so it takes none of the user's CFLAGS. Every program pays
# for loading it: two segments, no bss and no relocations keep that to the least.
SHIM_FLAGS := -O2 -g -fPIC -ffreestanding -fvisibility=hidden -fno-stack-protector \
	-mgeneral-regs-only -fasynchronous-unwind-tables -fno-zero-initialized-in-bss \
	-fcf-protection=none -fno-strict-aliasing -U_FORTIFY_SOURCE -Ipreload
SHIM_LINK_INPUTS := preload/shim.ld
SHIM_LINK_FLAGS := -shared -nostdlib -Wl,-T,preload/shim.ld,-z,defs,-z,norelro,-z,noexecstack \
	-Wl,--hash-style=gnu,--eh-frame-hdr,-init,audit_remember_stack,-e,boot_entry
