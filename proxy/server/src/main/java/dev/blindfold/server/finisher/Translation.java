package dev.blindfold.server.finisher;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.server.definition.Definitions;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Description;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.UserType;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Consumer;

/**
 * Between the database's OIDs of users' types and a workspace's. Values that go in need none, since PostgreSQL does not
 * compare the OIDs of users' types inside an array or a row.
 */
record Translation(Workspace workspace, Definitions definitions) {
    private static final int RECORD = 2249;
    private static final int RECORDS = 2287;

    Request toPrivate(Request request) {
        return new Request(
                request.sql(),
                Lists.map(request.parameters(), it -> new Parameter(toPrivate(it.type()), it.binary(), it.bytes())),
                request.results(),
                request.changed());
    }

    List<SqlType> toPrivate(List<SqlType> types) {
        return Lists.map(types, this::toPrivate);
    }

    /** Whether such results may have OIDs in them. */
    boolean affects(Formats results) {
        return workspace.hasTypes() && results.binary().contains(true);
    }

    /** Corrects the OIDs in rows of these fields, which the workspace has described. */
    Consumer<Row> toDatabase(List<Description.Field> fields, Formats formats, Consumer<Row> sink) {
        return row -> {
            for (int i = 0; i < fields.size(); i++) {
                byte[] value = row.raw(i);
                if (value != null && formats.isBinary(i)) {
                    correct(ByteBuffer.wrap(value), toDatabase(fields.get(i).type()));
                }
            }
            sink.accept(row);
        };
    }

    SqlChannel around(SqlChannel channel) {
        return new SqlChannel() {
            @Override
            public Description describe(String sql, List<SqlType> parameterTypes) {
                Description found = channel.describe(sql, toPrivate(parameterTypes));
                return new Description(
                        Lists.map(found.parameters(), Translation.this::toDatabase),
                        Lists.map(
                                found.fields(),
                                it -> new Description.Field(it.name(), 0, 0, toDatabase(it.type()), it.length())));
            }

            @Override
            public String run(Request request, Consumer<Row> sink) {
                Request own = toPrivate(request);
                return channel.run(own, toDatabase(fields(own), own.results(), sink));
            }

            @Override
            public Cursor open(Request request) {
                Request own = toPrivate(request);
                List<Description.Field> fields = fields(own);
                Cursor cursor = channel.open(own);
                return new Cursor() {
                    @Override
                    public boolean fetch(int rows, Consumer<Row> sink) {
                        return cursor.fetch(rows, toDatabase(fields, own.results(), sink));
                    }

                    @Override
                    public void close() {
                        cursor.close();
                    }
                };
            }

            private List<Description.Field> fields(Request own) {
                return affects(own.results())
                        ? channel.describe(own.sql(), own.types()).fields()
                        : List.of();
            }
        };
    }

    private SqlType toPrivate(SqlType type) {
        if (type.isOpen() || BuiltinTypes.isBuiltin(type)) {
            return type;
        }
        String name = definitions.spelling(type);
        return SqlType.of(workspace
                .oidOf(definitions.find(type).orElseThrow())
                .orElseThrow(() -> workspace.lacking(name).orElseThrow()));
    }

    private SqlType toDatabase(SqlType type) {
        return workspace
                .nameOf(type.oid())
                .flatMap(definitions::find)
                .map(it -> new SqlType(it.oid(), type.modifier()))
                .orElse(type);
    }

    private void correct(ByteBuffer value, SqlType declared) {
        SqlType type = definitions.base(declared);
        if (type.oid() == RECORDS || definitions.is(type, UserType.Kind.ARRAY)) {
            int dimensions = value.getInt();
            value.getInt();
            SqlType element = correctTag(value);
            value.position(value.position() + 2 * Integer.BYTES * dimensions);
            while (value.hasRemaining()) {
                correctPart(value, element);
            }
        } else if (type.oid() == RECORD || definitions.is(type, UserType.Kind.COMPOSITE)) {
            for (int left = value.getInt(); left > 0; left--) {
                correctPart(value, correctTag(value));
            }
        }
    }

    private SqlType correctTag(ByteBuffer value) {
        SqlType type = toDatabase(SqlType.of(value.getInt(value.position())));
        value.putInt(type.oid());
        return type;
    }

    private void correctPart(ByteBuffer value, SqlType type) {
        int length = value.getInt();
        if (length >= 0) {
            correct(value.slice(value.position(), length), type);
            value.position(value.position() + length);
        }
    }
}
