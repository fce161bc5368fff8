package dev.blindfold.server.replication;

import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** A command of the replication protocol, as far as the proxy has to understand it. */
public sealed interface ReplicationCommand {
    /** One that returns nothing of any table. */
    record Harmless(String text) implements ReplicationCommand {}

    /** Makes a slot whose snapshot the client's open transaction is to take. The text asks to export it instead. */
    record SlotWithSnapshot(String text) implements ReplicationCommand {}

    record Start(String text, String slot, List<String> publications) implements ReplicationCommand {}

    String text();

    /** Empty for SQL. Throws for a command that would give the client ciphertext. */
    static Optional<ReplicationCommand> parse(String text) {
        List<MatchResult> tokens =
                Words.TOKEN.matcher(text).results().limit(Words.MOST).toList();
        List<String> words = Lists.map(tokens, token -> Words.read(token.group()));
        Optional<ReplicationCommand> command = Optional.ofNullable(
                switch (words.isEmpty() ? "" : words.getFirst()) {
                    case "identify_system",
                            "timeline_history",
                            "read_replication_slot",
                            "drop_replication_slot",
                            "alter_replication_slot" -> new Harmless(text);
                    case "create_replication_slot" -> newSlot(text, tokens, words);
                    case "start_replication" -> {
                        if (words.size() < 4
                                || !words.get(1).equals("slot")
                                || !words.get(3).equals("logical")) {
                            throw ciphertextOnly("physical replication");
                        }
                        yield new Start(text, words.get(2), publications(words));
                    }
                    case "base_backup", "upload_manifest" -> throw ciphertextOnly("a base backup");
                    default -> null;
                });
        int end = words.indexOf(";");
        if (command.isPresent() && (words.size() == Words.MOST || (end >= 0 && end < words.size() - 1))) {
            // The database would reject it too, but only after it had seen any values in the rest.
            throw new SqlException(SqlState.SYNTAX_ERROR, "syntax error: a replication command must stand alone");
        }
        return command;
    }

    static SqlException ciphertextOnly(String what) {
        return SqlException.refusal(
                "the proxy does not serve " + what,
                "Use logical replication with pgoutput, or connect to the database directly for ciphertext.");
    }

    static void requirePgoutput(String plugin) {
        if (!plugin.equals("pgoutput")) {
            throw ciphertextOnly("the output plug-in \"" + plugin + "\"");
        }
    }

    private static List<String> publications(List<String> words) {
        int at = words.lastIndexOf("publication_names") + 1;
        return at == 0 || at == words.size()
                ? List.of()
                : Words.NAME
                        .matcher(words.get(at))
                        .results()
                        .map(name -> Words.read(name.group()))
                        .toList();
    }

    private static ReplicationCommand newSlot(String text, List<MatchResult> tokens, List<String> words) {
        int kind = words.size() > 2 && words.get(2).equals("temporary") ? 3 : 2;
        if (words.size() < kind + 2 || !words.get(kind).equals("logical")) {
            throw ciphertextOnly("physical replication");
        }
        requirePgoutput(words.get(kind + 1));
        for (int at = kind + 2; at < words.size(); at++) {
            boolean oldSpelling = words.get(at).equals("use_snapshot");
            if (oldSpelling || (words.get(at).equals("use") && words.get(at - 1).equals("snapshot"))) {
                return new SlotWithSnapshot(text.substring(0, tokens.get(at).start())
                        + (oldSpelling ? "EXPORT_SNAPSHOT" : "'export'")
                        + text.substring(tokens.get(at).end()));
            }
        }
        return new Harmless(text);
    }

    /** The protocol has a scanner of its own, with no comments and no escapes. */
    final class Words {
        private static final Pattern TOKEN =
                Pattern.compile("\"(?:[^\"]++|\"\")*+\"|'(?:[^']++|'')*+'|[\\w$\\P{ASCII}]++|\\S");

        private static final Pattern NAME = Pattern.compile("\"(?:[^\"]++|\"\")*+\"|[^,\\s]++");

        /** More than any command has, so a long statement of SQL is not read through. */
        private static final int MOST = 64;

        private Words() {}

        private static String read(String token) {
            String quote = token.substring(0, 1);
            return token.length() > 1 && "\"'".contains(quote)
                    ? token.substring(1, token.length() - 1).replace(quote + quote, quote)
                    : token.toLowerCase(Locale.ROOT);
        }
    }
}
