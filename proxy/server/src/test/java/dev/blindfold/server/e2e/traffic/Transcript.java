package dev.blindfold.server.e2e.traffic;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.blindfold.pgwire.message.Bind;
import dev.blindfold.pgwire.message.ErrorResponse;
import dev.blindfold.pgwire.message.Message;
import dev.blindfold.pgwire.message.Parse;
import dev.blindfold.testkit.Tap;
import dev.blindfold.values.error.SqlException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What one session's connection to the database carried. Values have one character for each byte.
 *
 * @param exchanges each run of a statement on the data: its text, then every value sent for it and returned by it
 * @param others the texts and parameters of all other statements. Look-ups are repeated by the clock, so have no order.
 */
record Transcript(List<List<String>> exchanges, Set<String> others) {
    /** The messages that end the answer to each request. Others have none. */
    private static final Map<Character, String> ENDINGS =
            Map.of('P', "1", 'B', "2", 'C', "3", 'D', "Tn", 'E', "CsIG", 'c', "C", 'f', "C", 'S', "Z", 'Q', "ZG");

    /** The pattern tells a statement on the data by its text. */
    static Transcript of(Tap.Conversation conversation, Pattern onData) {
        Reader reader = new Reader(messages(conversation.returned().toByteArray()), onData);
        messages(conversation.sent().toByteArray()).forEach(reader::read);
        // The proxy keeps the backend busy only if finishing happens to be slow.
        reader.others.removeIf(sql -> sql.contains("pg_sleep"));
        return new Transcript(reader.exchanges, reader.others);
    }

    private static Deque<Message> messages(byte[] stream) {
        Deque<Message> messages = new ArrayDeque<>();
        for (ByteBuffer rest = ByteBuffer.wrap(stream); rest.hasRemaining(); ) {
            char type = (char) rest.get();
            byte[] body = new byte[rest.getInt() - Integer.BYTES];
            rest.get(body);
            messages.add(new Message(type, body));
        }
        return messages;
    }

    private static String text(byte @Nullable [] value) {
        return value == null ? "NULL" : new String(value, ISO_8859_1);
    }

    /** A join or a grouping may return rows in the order of their ciphertexts, which start alike or are long. */
    private static String sortKey(List<String> row) {
        return row.stream()
                .map(value -> value.startsWith("\u00b1") || value.length() > 16 ? "#" + value.length() : value)
                .toList()
                .toString();
    }

    private static final class Reader {
        private final List<List<String>> exchanges = new ArrayList<>();
        private final Set<String> others = new HashSet<>();
        private final Map<String, String> statements = new HashMap<>();
        private final Map<String, List<String>> portals = new HashMap<>();
        private final Deque<Message> replies;
        private final Pattern onData;
        private List<String> current = new ArrayList<>();
        private boolean failed;

        Reader(Deque<Message> replies, Pattern onData) {
            this.replies = replies;
            this.onData = onData;
        }

        void read(Message request) {
            switch (request.type()) {
                case 'P' -> {
                    Parse parse = Parse.read(request);
                    statements.put(parse.name(), parse.sql());
                    others.add(parse.sql());
                    current = new ArrayList<>();
                }
                case 'B' -> {
                    Bind bind = Bind.read(request);
                    begin(
                            statements.getOrDefault(bind.statement(), ""),
                            bind.parameters().stream()
                                    .map(it -> text(it.bytes()))
                                    .toList());
                    portals.put(bind.portal(), current);
                }
                case 'Q' -> begin(request.string(), List.of());
                case 'E' -> current = portals.getOrDefault(request.string(), new ArrayList<>());
                case 'd' -> copied(request);
                default -> {}
            }
            failed &= request.type() != 'S';
            if (!failed && ENDINGS.containsKey(request.type())) {
                answer(ENDINGS.getOrDefault(request.type(), ""));
            }
        }

        private void begin(String sql, List<String> parameters) {
            current = new ArrayList<>(List.of(sql));
            current.addAll(parameters);
            if (onData.matcher(sql).find()) {
                exchanges.add(current);
            } else {
                others.add(sql);
                for (int i = 0; i < parameters.size(); i++) {
                    others.add("%s with $%d = %s".formatted(sql, i + 1, parameters.get(i)));
                }
            }
        }

        /** The proxy sends whole rows. In binary, each starts with its number of fields. */
        private void copied(Message data) {
            if (data.body()[0] != 0) {
                current.add(text(data.body()));
                return;
            }
            while (data.remaining() > 0) {
                data.values().forEach(value -> current.add(text(value)));
            }
        }

        private void answer(String endings) {
            List<List<String>> rows = new ArrayList<>();
            for (Message reply = replies.poll(); reply != null; reply = replies.poll()) {
                switch (reply.type()) {
                    case 'D' ->
                        rows.add(reply.values().stream().map(Transcript::text).toList());
                    case 'C' -> current.add(reply.string());
                    case 'E', 'N' -> {
                        SqlException error = ErrorResponse.read(reply);
                        current.addAll(error.fields().values());
                    }
                    default -> {}
                }
                failed = reply.type() == 'E' && !endings.contains("Z");
                if (failed || endings.indexOf(reply.type()) >= 0) {
                    break;
                }
            }
            rows.sort(Comparator.comparing(Transcript::sortKey));
            rows.forEach(current::addAll);
        }
    }
}
