package dev.blindfold.sql.introspect;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.parse.Lexer;
import dev.blindfold.sql.parse.ParsedStatement;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** A statement with some of its tokens replaced. */
public record EditedText(String sql, List<Cut> cuts) {
    /** Replaces the first tokens at a location. */
    record Edit(int location, int tokens, String text) {}

    /** In characters: where a replacement starts in the new text, its length, and the length of what it replaced. */
    record Cut(int start, int added, int removed) {}

    static EditedText of(ParsedStatement statement, List<Edit> edits) {
        if (edits.isEmpty()) {
            return new EditedText(statement.sql(), List.of());
        }
        byte[] source = statement.source();
        StringBuilder text = new StringBuilder();
        List<Cut> cuts = new ArrayList<>();
        int copied = statement.start();
        for (Edit edit :
                edits.stream().sorted(Comparator.comparingInt(Edit::location)).toList()) {
            // The grammar repeats some nodes, as it does the source of SET (a, b) = (SELECT ...).
            if (edit.location() < copied) {
                continue;
            }
            text.append(new String(source, copied, edit.location() - copied, UTF_8));
            copied = edit.location();
            Lexer lexer = new Lexer(source, copied);
            for (int i = 0; i < edit.tokens(); i++) {
                copied = requireNonNull(lexer.next()).end();
            }
            cuts.add(new Cut(
                    length(text),
                    length(edit.text()),
                    length(new String(source, edit.location(), copied - edit.location(), UTF_8))));
            text.append(edit.text());
        }
        return new EditedText(
                text.append(new String(source, copied, statement.end() - copied, UTF_8))
                        .toString(),
                cuts);
    }

    /** Where an error's position, counted from 1, is in the statement as it was written. */
    public int writtenPosition(int position) {
        int growth = 0;
        for (Cut cut : cuts) {
            if (position <= cut.start() + cut.added()) {
                return Math.min(position, cut.start() + 1) - growth;
            }
            growth += cut.added() - cut.removed();
        }
        return position - growth;
    }

    private static int length(CharSequence text) {
        return Character.codePointCount(text, 0, text.length());
    }
}
