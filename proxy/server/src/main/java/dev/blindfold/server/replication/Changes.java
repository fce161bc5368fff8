package dev.blindfold.server.replication;

import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.message.Message;
import dev.blindfold.pgwire.message.MessageWriter;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Turns pgoutput's messages about stored tables into those about declared ones, one message at a time. */
final class Changes {
    /** The kind, two places in the log and a time. */
    private static final int HEADER_BYTES = 25;

    private final Publisher publisher;
    private final MessageWriter client;
    private final Map<Integer, Published> tables = new HashMap<>();

    /** A transaction that is sent before it ends describes its tables for itself. */
    private final Map<Integer, Map<Integer, Published>> streamed = new HashMap<>();

    private final Map<Integer, Published.Type> types = new HashMap<>();

    /** Held back until there is a change to show, since all may be to the proxy's own tables. */
    private final List<Message> opening = new ArrayList<>();

    private Map<Integer, Published> current = tables;
    private boolean inStream;

    Changes(Publisher publisher, MessageWriter client) {
        this.publisher = publisher;
        this.client = client;
    }

    void relay(Message data) {
        if (data.body()[0] != 'w') {
            client.relay(data);
            return;
        }
        data.bytes(HEADER_BYTES);
        int kind = data.int8();
        if (inStream && "RYIUDT".indexOf(kind) >= 0) {
            data.int32();
        }
        byte[] start = Arrays.copyOf(data.body(), data.body().length - data.remaining());
        switch (kind) {
            case 'Y' -> types.put(data.int32(), new Published.Type(data.string(), data.string()));
            case 'R' -> describe(start, data);
            case 'I', 'U', 'D' -> change(start, data);
            case 'T' -> truncate(start, data);
            case 'B' -> opening.add(data);
            case 'O', 'C' -> {
                if (opening.isEmpty()) {
                    client.relay(data);
                } else if (kind == 'O') {
                    opening.add(data);
                } else {
                    opening.clear();
                }
            }
            default -> {
                follow(kind, data);
                open().relay(data);
            }
        }
    }

    private void follow(int kind, Message data) {
        switch (kind) {
            case 'S' -> {
                inStream = true;
                current = streamed.computeIfAbsent(data.int32(), _ -> new HashMap<>());
            }
            case 'E' -> {
                inStream = false;
                current = tables;
            }
            case 'c' -> end(data.int32(), true);
            case 'p' -> {
                // Its flags, two places and a time come first.
                data.bytes(HEADER_BYTES);
                end(data.int32(), true);
            }
            case 'A' -> {
                int transaction = data.int32();
                if (data.int32() == transaction) {
                    end(transaction, false);
                }
            }
            case 'M', 'b', 'P', 'K', 'r' -> {}
            default ->
                throw SqlException.refusal(
                        "the proxy does not know pgoutput's message \"" + (char) kind + "\"",
                        "Ask for an earlier proto_version.");
        }
    }

    private void end(int transaction, boolean kept) {
        Map<Integer, Published> described = streamed.remove(transaction);
        if (described != null && kept) {
            tables.putAll(described);
        }
    }

    private void describe(byte[] start, Message data) {
        Published table = publisher.describe(data, types);
        types.clear();
        current.put(table.oid(), table);
        if (table.isHidden()) {
            return;
        }
        byte[] typeStart = start.clone();
        typeStart[HEADER_BYTES] = 'Y';
        for (Published.Column column : table.columns()) {
            if (column.named() != null) {
                open().begin('d').bytes(typeStart).int32(column.type().oid());
                client.string(column.named().schema())
                        .string(column.named().name())
                        .end();
            }
        }
        open().begin('d').bytes(start).int32(table.oid());
        client.string(table.schema())
                .string(table.name())
                .int8(table.identity())
                .int16(table.columns().size());
        for (Published.Column column : table.columns()) {
            client.int8(column.flags())
                    .string(column.name())
                    .int32(column.type().oid())
                    .int32(column.type().modifier());
        }
        client.end();
    }

    private void change(byte[] start, Message data) {
        Published table = table(data.int32());
        if (table.isHidden()) {
            return;
        }
        // All is decrypted first, so that an error never follows half a message.
        Map<Integer, List<Field>> tuples = new LinkedHashMap<>();
        while (data.remaining() > 0) {
            int which = data.int8();
            List<Field> stored = Lists.generate(data.int16(), _ -> Field.read(data));
            tuples.put(
                    which, Lists.map(table.columns(), column -> column.reader().apply(stored)));
        }
        open().begin('d').bytes(start).int32(table.oid());
        tuples.forEach((which, fields) -> {
            client.int8(which).int16(fields.size());
            fields.forEach(field -> field.write(client));
        });
        client.end();
    }

    private void truncate(byte[] start, Message data) {
        int count = data.int32();
        int options = data.int8();
        List<Integer> shown = Lists.generate(count, _ -> data.int32()).stream()
                .filter(oid -> !table(oid).isHidden())
                .toList();
        if (!shown.isEmpty()) {
            open().begin('d').bytes(start).int32(shown.size()).int8(options);
            shown.forEach(client::int32);
            client.end();
        }
    }

    private Published table(int oid) {
        return requireNonNull(current.getOrDefault(oid, tables.get(oid)), "a change came before its table");
    }

    private MessageWriter open() {
        opening.forEach(client::relay);
        opening.clear();
        return client;
    }
}
