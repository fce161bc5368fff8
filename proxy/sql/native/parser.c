/* The proxy's way into libpg_query. Unlike the library's own, it keeps an error's SQLSTATE and can hide keywords. */
#include "pg_query.h"
#include "pg_query_internal.h"
#include "pg_query_outfuncs.h"

#include "common/kwlookup.h"
#include "parser/parser.h"

#define EXPORT __attribute__((visibility("default")))

/* Either the tree, as JSON, or an error. PgQuery.java reads these fields. */
typedef struct {
    const char *tree;
    const char *message;
    const char *detail;
    const char *hint;
    int position;
    char state[6];
} Outcome;

static __thread Outcome outcome;
static __thread MemoryContext memory;
static __thread const char *hidden_keywords;
static __thread const char *previous_keyword;

static bool is_listed(const char *word, const char *list) {
    size_t length = strlen(word);
    for (const char *at = strstr(list, word); at; at = strstr(at + 1, word)) {
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    }
    return false;
}

int __real_ScanKeywordLookup(const char *word, const ScanKeywordList *keywords);

/* The linker sends the scanner here for each word. One that is not found is a name. */
int __wrap_ScanKeywordLookup(const char *word, const ScanKeywordList *keywords) {
    int number = __real_ScanKeywordLookup(word, keywords);
    const char *previous = previous_keyword;
    const char *keyword = previous_keyword = number < 0 ? NULL : GetScanKeyword(number, keywords);
    if (!keyword || is_listed(keyword, hidden_keywords))
        return -1;
    /* Version 16 has IS JSON and FORMAT JSON, but elsewhere the word can name a function or an argument. */
    if (strcmp(keyword, "json") == 0 && is_listed("json()", hidden_keywords))
        return previous && is_listed(previous, " is not format ") ? number : -1;
    return number;
}

static void keep_error(void) {
    MemoryContextSwitchTo(memory);
    ErrorData *error = CopyErrorData();
    FlushErrorState();
    outcome.message = error->message;
    outcome.detail = error->detail;
    outcome.hint = error->hint;
    outcome.position = error->cursorpos;
    for (int i = 0; i < 5; i++)
        outcome.state[i] = PGUNSIXBIT(error->sqlerrcode >> (6 * i));
}

/* Each of the hidden words has a space on either side. The outcome lasts until this thread calls blindfold_release. */
EXPORT const Outcome *blindfold_parse(const char *sql, const char *hidden) {
    memory = pg_query_enter_memory_context();
    hidden_keywords = hidden;
    previous_keyword = NULL;
    outcome = (Outcome){0};
    PG_TRY();
    outcome.tree = pg_query_nodes_to_json(raw_parser(sql, RAW_PARSE_DEFAULT));
    PG_CATCH();
    keep_error();
    PG_END_TRY();
    return &outcome;
}

EXPORT void blindfold_release(void) {
    pg_query_exit_memory_context(memory);
}
