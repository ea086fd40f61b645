#include "analysis/aliases.h"

#include "analysis/places.h"
#include <stdlib.h>

/* Places form a tree, so that a directory's rename finds what is below it. */
struct place_aliases {
    struct place_aliases *first_child;
    struct place_aliases *sibling;
    struct alias *items;
    uint32_t count;
    bool linked; /* to its parent */
};

void aliases_init(struct aliases *aliases)
{
    *aliases = (struct aliases){.places.value_size = sizeof(struct place_aliases)};
}

void aliases_free(struct aliases *aliases)
{
    for (size_t i = 0; i < aliases->places.count; i++) {
        struct place_aliases *place = aliases->places.values[i];
        for (size_t k = 0; k < place->count; k++)
            bytes_free(place->items[k].name);
        free(place->items);
    }
    table_free(&aliases->places);
    buffer_free(&aliases->name);
}

static struct place_aliases *place_of(struct aliases *aliases, struct bytes real)
{
    struct place_aliases *place = table_get(&aliases->places, real);
    for (struct place_aliases *child = place; !child->linked && (real = path_parent(real)).data;) {
        struct place_aliases *parent = table_get(&aliases->places, real);
        child->linked = true;
        child->sibling = parent->first_child;
        parent->first_child = child;
        child = parent;
    }
    return place;
}

static uint64_t *length_word(struct aliases *aliases, size_t length)
{
    return &aliases->lengths[length % ALIAS_LENGTH_BITS / 64];
}

void aliases_add(struct aliases *aliases, struct bytes real, struct alias alias)
{
    if (bytes_equal(real, alias.name))
        return;
    struct place_aliases *place = place_of(aliases, real);
    for (size_t i = 0; i < place->count; i++) {
        if (place->items[i].type == alias.type && bytes_equal(place->items[i].name, alias.name))
            return;
    }
    if (place->count == ALIAS_LIMIT) {
        aliases->overflowed = true;
        return;
    }
    place->items = xreallocarray(place->items, place->count + 1, sizeof *place->items);
    place->items[place->count++] = (struct alias){bytes_copy(alias.name), alias.type, false};
    *length_word(aliases, real.length) |= UINT64_C(1) << real.length % 64;
}

void aliases_forget_origins(struct aliases *aliases, struct bytes real)
{
    struct place_aliases *place = table_find(&aliases->places, real);
    for (size_t i = place ? place->count : 0; i-- > 0;) {
        if (place->items[i].type == ALIAS_ORIGIN) {
            bytes_free(place->items[i].name);
            place->items[i] = place->items[--place->count];
        }
    }
}

void aliases_visit(struct aliases *aliases, struct bytes real, alias_visitor *visit, void *context)
{
    if (!aliases->places.count)
        return;
    for (struct bytes above = real; above.data; above = path_parent(above)) {
        if (!(*length_word(aliases, above.length) >> above.length % 64 & 1))
            continue;
        const struct place_aliases *place = table_find(&aliases->places, above);
        for (size_t i = 0; place && i < place->count; i++) {
            struct alias alias = place->items[i];
            alias.name = path_join(&aliases->name, alias.name, path_below(real, above));
            alias.inherited = above.length < real.length;
            visit(context, alias);
        }
    }
}

void aliases_carry(struct aliases *aliases, struct bytes from, struct bytes to)
{
    /* The places are listed first, since `to` may itself lie below `from`. */
    const struct place_aliases **places = NULL;
    size_t count = 0;
    const struct place_aliases *top = table_find(&aliases->places, from);
    if (top)
        ARRAY_PUSH(places, count) = top;
    for (size_t i = 0; i < count; i++) {
        for (const struct place_aliases *at = places[i]->first_child; at; at = at->sibling)
            ARRAY_PUSH(places, count) = at;
    }
    for (size_t i = 1; i < count; i++) {
        struct bytes moved = path_join(&aliases->name, to, path_below(table_key(places[i]), from));
        for (size_t k = 0; k < places[i]->count; k++)
            aliases_add(aliases, moved, places[i]->items[k]);
    }
    free(places);
}
