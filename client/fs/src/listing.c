#include "listing.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

int listing_add(Listing *listing, const char *name, const struct stat *status) {
    if (listing->count == listing->capacity) {
        size_t capacity = 2 * listing->capacity + 16;
        Listed *entries = reallocarray(listing->entries, capacity, sizeof *entries);
        if (entries == NULL)
            return ENOMEM;
        listing->entries = entries;
        listing->capacity = capacity;
    }
    char *copy = strdup(name);
    if (copy == NULL)
        return ENOMEM;
    listing->entries[listing->count++] = (Listed){copy, *status};
    return 0;
}

void listing_clear(Listing *listing) {
    for (size_t i = 0; i < listing->count; i++)
        free(listing->entries[i].name);
    free(listing->entries);
    *listing = (Listing){0};
}

int listing_add_children(Listing *listing, ino_t folder) {
    ROWS rows = NULL;

    TRY(QUERY(&rows, SELECT_NAMES " WHERE e.folder = $1", BIGINT(folder)));
    for (int row = 0; row < PQntuples(rows); row++) {
        Node node;
        node_from_row(rows, row, &node);
        TRY(listing_add(listing, node.name, &node.status));
    }
    return 0;
}
