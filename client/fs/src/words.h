/* Finds words, which are runs of letters, digits and combining marks in UTF-8, in bytes that may be anything. */
#ifndef FS_WORDS_H
#define FS_WORDS_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* A longer word would not fit in the name of a search folder. */
#define MOST_WORD_BYTES 250

/* How far outside a range words_extract looks. */
#define WORDS_BEFORE 4
#define WORDS_AFTER (MOST_WORD_BYTES + 8)

/* Each stretch of this size has its own row of words, so that a small write indexes little. */
#define EXTENT_BYTES 8192

/* Room for the terms of so many bytes. */
#define TERM_BYTES(bytes) (4 * (bytes) + 4)

/* Needs the C.UTF-8 locale, and says whether it is there. */
bool words_start(void);

/* The first and the last extent whose words a change between two offsets can affect. */
off_t words_first_extent(off_t from);
off_t words_last_extent(off_t to);

/*
 * A word's term is the same in any case, and is one word to the proxy whatever its script. This gives the term of a
 * text that is exactly one word, with a zero after it.
 */
bool words_term(const char *text, char term[TERM_BYTES(MOST_WORD_BYTES)]);

/*
 * Writes the terms of the words that begin in [from, to), each with a space after it, and returns how many bytes that
 * took: at most TERM_BYTES(to - from + WORDS_AFTER). A range that has a zero byte before another byte is not text, and
 * has none.
 */
size_t words_extract(const char *bytes, size_t length, size_t from, size_t to, char *out);

#endif
