/* The list of stored traces. */
#ifndef FSTRACE_OUTPUT_INVENTORY_H
#define FSTRACE_OUTPUT_INVENTORY_H

#include "analysis/inventory.h"
#include "trace/json.h"

void print_inventory(FILE *out, const struct inventory *inventory);
void json_inventory(struct json *json, const struct inventory *inventory);

#endif
