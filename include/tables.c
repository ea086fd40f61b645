#include "calls.h"

const struct call call_table[ROW_LIMIT] = {
#define CALL(name, number, number32, does, ...) \
    [ROW_##name] = {.id = (number), .i386 = (number32), .action = ACTION_##does, __VA_ARGS__},
#include "calls.def"
#undef CALL
};

const uint8_t call_rows[CALL_ID_LIMIT] = {
#define CALL(name, number, ...) [number] = ROW_##name,
#include "calls.def"
#undef CALL
};
