#include "search.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "index.h"
#include "words.h"

/* Above every row's id. */
#define FIRST_SEARCH_ID ((ino_t)1 << 62)

/* The longest name that FUSE passes on. */
#define MOST_NAME_BYTES 1024

#define DATE_DIGITS 8
#define LAST_DAY 2921939 /* 31 December 9999 */

#define HAS_WORD "id IN (SELECT node FROM fs_words WHERE blindfold.has_words(words, $1))"
#define IN_PERIOD "created BETWEEN $1 AND $2"

/* Every name of the nodes that meet a condition. In two parts, so that each can use an index. */
#define MATCHING(condition)                                                                                            \
    "SELECT " NODE_COLUMNS("n") " FROM fs_node n WHERE n." condition " UNION ALL SELECT " NODE_COLUMNS(                \
        "e") " FROM fs_node n JOIN fs_node e ON e.target = n.id WHERE n." condition

typedef enum { OF_NOTHING, BY_WORD, BY_DATE } Kind;

struct Search {
    ino_t id;
    ino_t folder;
    Kind kind;
    char name[NAME_MAX + 1];
    char word[TERM_BYTES(MOST_WORD_BYTES)];
    int32_t first_day;
    int32_t last_day;
    uint64_t references;
    Search *next;
};

static Search *searches;
static ino_t next_id = FIRST_SEARCH_ID;

static bool parse_day(const char *digits, int32_t *day) {
    if (strspn(digits, "0123456789") != DATE_DIGITS)
        return false;
    int number = (int)strtol(digits, NULL, 10);
    struct tm date = {.tm_year = number / 10000 - 1900, .tm_mon = number / 100 % 100 - 1, .tm_mday = number % 100};
    struct tm normal = date;
    timegm(&normal);
    *day = node_day(date);
    return normal.tm_mon == date.tm_mon && normal.tm_mday == date.tm_mday;
}

static bool parse(const char *name, Search *search) {
    const size_t prefix = strlen("word_");

    *search = (Search){.kind = BY_DATE, .last_day = LAST_DAY};
    strncpy(search->name, name, NAME_MAX);
    if (strncmp(name, "word_", prefix) == 0) {
        search->kind = BY_WORD;
        return words_term(name + prefix, search->word);
    }
    if (strncmp(name, "date_", prefix) != 0 || !parse_day(name + prefix, &search->first_day))
        return false;
    const char *rest = name + prefix + DATE_DIGITS;
    return *rest == '\0' || (*rest == '_' && parse_day(rest + 1, &search->last_day) && rest[1 + DATE_DIGITS] == '\0');
}

static int refer_to(ino_t folder, Search wanted, Node *node) {
    Search *search = searches;

    while (search != NULL && (search->folder != folder || strcmp(search->name, wanted.name) != 0))
        search = search->next;
    wanted.folder = folder;
    wanted.id = search != NULL ? search->id : next_id++;
    TRY(search_node(&wanted, node));
    if (search == NULL) {
        if ((search = malloc(sizeof *search)) == NULL)
            return ENOMEM;
        *search = wanted;
        search->next = searches;
        searches = search;
    }
    search->references++;
    return 0;
}

int search_open(ino_t folder, Node *node) {
    return refer_to(folder, (Search){.kind = OF_NOTHING}, node);
}

static Search **link_to(ino_t id) {
    Search **link = &searches;
    while (*link != NULL && (*link)->id != id)
        link = &(*link)->next;
    return link;
}

const Search *search_of(ino_t id) {
    return id < FIRST_SEARCH_ID ? NULL : *link_to(id);
}

void search_forget(ino_t id, uint64_t references) {
    if (search_of(id) == NULL)
        return;
    Search **link = link_to(id);
    Search *search = *link;
    if ((search->references -= references) == 0) {
        *link = search->next;
        free(search);
    }
}

/* A search looks past the permissions of what lies below, so only the owner of the mount may use it. */
int search_node(const Search *search, Node *node) {
    TRY(node_get(search->folder, node));
    node->folder = search->folder;
    node->status.st_ino = search->id;
    node->status.st_mode = S_IFDIR | 0500;
    node->status.st_uid = geteuid();
    return 0;
}

static int compare_ids(const void *left, const void *right) {
    ino_t a = ((const Node *)left)->status.st_ino;
    ino_t b = ((const Node *)right)->status.st_ino;
    return (a > b) - (a < b);
}

/* Each folder is fetched once, and then kept in the tree. */
static int get_folder(void **tree, ino_t id, const Node **folder) {
    Node wanted = {.status.st_ino = id};
    Node **known = tfind(&wanted, tree, compare_ids);

    if (known == NULL) {
        TRY(node_get(id, &wanted));
        Node *copy = malloc(sizeof *copy);
        if (copy != NULL) {
            *copy = wanted;
            known = tsearch(copy, tree, compare_ids);
        }
        if (known == NULL) {
            free(copy);
            return ENOMEM;
        }
    }
    *folder = *known;
    return 0;
}

static bool prepend(char *buffer, char **start, const char *text, size_t length) {
    if ((size_t)(*start - buffer) < length)
        return false;
    *start = memcpy(*start - length, text, length);
    return true;
}

/* Adds a file if it lies below the search's folder, and its path fits in a name. */
static int add_match(const Search *search, const Node *file, void **folders, Listing *listing) {
    char name[MOST_NAME_BYTES + 1] = {0};
    char *start = name + MOST_NAME_BYTES;

    for (const Node *node = file; node->folder != 0;) {
        for (size_t i = strlen(node->name); i-- > 0;)
            if (!(node->name[i] == '%' ? prepend(name, &start, "%25", 3) : prepend(name, &start, &node->name[i], 1)))
                return 0;
        if (node->folder == search->folder)
            return listing_add(listing, start, &file->status);
        if (!prepend(name, &start, "%2F", 3))
            return 0;
        TRY(get_folder(folders, node->folder, &node));
    }
    return 0;
}

int search_list(const Search *search, Listing *listing) {
    ROWS rows = NULL;
    void *folders = NULL;

    if (search->kind == OF_NOTHING)
        return 0;
    if (search->kind == BY_WORD)
        TRY(index_catch_up());
    int error = search->kind == BY_WORD
                    ? QUERY(&rows, MATCHING(HAS_WORD), TEXT(search->word, strlen(search->word)))
                    : QUERY(&rows, MATCHING(IN_PERIOD), DATE(search->first_day), DATE(search->last_day));
    for (int row = 0; error == 0 && row < PQntuples(rows); row++) {
        Node node;
        node_from_row(rows, row, &node);
        if (S_ISREG(node.status.st_mode))
            error = add_match(search, &node, &folders, listing);
    }
    tdestroy(folders, free);
    return error;
}

static int resolve(ino_t folder, const char *path, Node *node) {
    char name[NAME_MAX + 1];
    size_t length = 0;

    for (; *path != '\0' && strncmp(path, "%2F", 3) != 0; path += *path == '%' ? 3 : 1) {
        if (length == NAME_MAX || (*path == '%' && strncmp(path, "%25", 3) != 0))
            return ENOENT;
        name[length++] = *path;
    }
    name[length] = '\0';
    TRY(node_find(folder, name, node));
    return *path == '\0' ? 0 : resolve(node->status.st_ino, path + 3, node);
}

int search_find(const Search *search, const char *name, Node *node) {
    ROWS rows = NULL;

    if (search->kind == OF_NOTHING) {
        Search wanted;
        return parse(name, &wanted) ? refer_to(search->folder, wanted, node) : ENOENT;
    }
    TRY(resolve(search->folder, name, node));
    if (search->kind == BY_WORD)
        TRY(index_file(node->status.st_ino));
    Argument id = BIGINT(node->status.st_ino);
    TRY(search->kind == BY_WORD ? QUERY(&rows, "SELECT id FROM fs_node WHERE " HAS_WORD " AND id = $2",
                                        TEXT(search->word, strlen(search->word)), id)
                                : QUERY(&rows, "SELECT id FROM fs_node WHERE " IN_PERIOD " AND id = $3",
                                        DATE(search->first_day), DATE(search->last_day), id));
    return PQntuples(rows) > 0 && S_ISREG(node->status.st_mode) ? 0 : ENOENT;
}
