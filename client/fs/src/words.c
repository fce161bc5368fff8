#include "words.h"

#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <wchar.h>
#include <wctype.h>

/* Starts the term of a word that is not all ASCII, which goes on in hexadecimal. */
#define ESCAPE "\u00f8"

static wctype_t combining;

bool words_start(void) {
    return setlocale(LC_CTYPE, "C.UTF-8") != NULL && (combining = wctype("combining")) != 0;
}

off_t words_first_extent(off_t from) {
    return MAX(from - WORDS_AFTER, 0) / EXTENT_BYTES;
}

off_t words_last_extent(off_t to) {
    return (to + WORDS_BEFORE) / EXTENT_BYTES;
}

/* The length of the character at the start, or 0 if the bytes are not one. */
static size_t decode(const char *bytes, size_t length, wint_t *character) {
    mbstate_t state = {0};
    wchar_t wide = (unsigned char)*bytes;
    size_t size = wide < 0x80 ? 1 : mbrtowc(&wide, bytes, length, &state);

    *character = (wint_t)wide;
    return size <= length ? size : 0;
}

/* A variation selector is a combining mark, but only chooses a glyph, as after an emoji. */
static bool is_mark(wint_t character) {
    return iswctype(character, combining) && (character < 0xfe00 || character > 0xfe0f);
}

/* The length of the letter, digit or mark at the start, or 0 if something else is there. */
static size_t letter_at(const char *bytes, size_t length) {
    wint_t character;
    size_t size = decode(bytes, length, &character);
    return size > 0 && (iswalnum(character) || is_mark(character)) ? size : 0;
}

static size_t word_at(const char *bytes, size_t length) {
    size_t end = 0;

    for (size_t size; end < length && (size = letter_at(bytes + end, length - end)) > 0;)
        end += size;
    return end;
}

static size_t write_term(const char *word, size_t length, char *out) {
    wint_t folded[MOST_WORD_BYTES];
    size_t count = 0;
    bool ascii = true;
    char *end = out;

    for (size_t at = 0; at < length; count++) {
        at += decode(word + at, length - at, &folded[count]);
        /* By way of the capital, so that both small sigmas become one. */
        folded[count] = towlower(towupper(folded[count]));
        ascii &= folded[count] < 0x80;
    }
    if (!ascii)
        end = stpcpy(end, ESCAPE);
    for (size_t i = 0; i < count; i++)
        if (ascii)
            *end++ = (char)folded[i];
        else
            end += sprintf(end, "%xx", folded[i]);
    return (size_t)(end - out);
}

bool words_term(const char *text, char term[TERM_BYTES(MOST_WORD_BYTES)]) {
    size_t length = strlen(text);

    if (length == 0 || length > MOST_WORD_BYTES || word_at(text, length) != length)
        return false;
    term[write_term(text, length, term)] = '\0';
    return true;
}

/* Zeros at the end are allowed, so that growing a file changes no words. */
static bool is_text(const char *bytes, size_t length) {
    while (length > 0 && bytes[length - 1] == '\0')
        length--;
    return memchr(bytes, '\0', length) == NULL;
}

size_t words_extract(const char *bytes, size_t length, size_t from, size_t to, char *out) {
    size_t visible = MIN(length, to + WORDS_AFTER);
    size_t end = MIN(length, to);
    size_t count = 0;

    if (from >= end || !is_text(bytes + from, end - from))
        return 0;
    for (size_t at = from - MIN(from, WORDS_BEFORE); at < end; at++) {
        size_t size = word_at(bytes + at, visible - at);
        if (at >= from && size > 0 && size <= MOST_WORD_BYTES) {
            count += write_term(bytes + at, size, out + count);
            out[count++] = ' ';
        }
        at += size;
    }
    return count;
}
