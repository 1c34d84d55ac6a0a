# Compiles a design as two files: what runs in every cycle, and what only fills memories, which is
# not worth optimising. Verilator's own way is many files and two precompiled headers, and for a
# core that takes longer than the compiling itself.
override VM_SLOW :=

Vtop__ALL.a: slow.o
slow.o: override OPT_FAST :=
slow.cpp:
	cat $(addsuffix .cpp,$(VM_CLASSES_SLOW) $(VM_SUPPORT_SLOW)) > $@
