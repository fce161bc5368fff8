package dev.blindfold.sql.parse;

import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.io.Reader;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.json.JsonFactory;

/** Reads libpg_query's JSON. */
final class JsonTree {
    /** Two levels of JSON make one of SQL, so this allows 4,000 chained operators. */
    private static final int MOST_LEVELS = 8_200;

    private static final JsonFactory JSON = JsonFactory.builder()
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxNestingDepth(MOST_LEVELS)
                    .maxStringLength(Integer.MAX_VALUE)
                    .build())
            .build();

    private final JsonParser json;

    private JsonTree(JsonParser json) {
        this.json = json;
    }

    static Node read(Reader text) {
        try (JsonParser json = JSON.createParser(ObjectReadContext.empty(), text)) {
            json.nextToken();
            return new JsonTree(json).node();
        } catch (StreamConstraintsException e) {
            throw tooDeep();
        }
    }

    static SqlException tooDeep() {
        return new SqlException(SqlState.PROGRAM_LIMIT_EXCEEDED, "statement is nested too deeply");
    }

    private Node node() {
        List<Object> fields = new ArrayList<>();
        for (String name = json.nextName(); name != null; name = json.nextName()) {
            Object value = value(json.nextToken());
            if (value instanceof Node inner && Character.isUpperCase(name.charAt(0))) {
                json.nextToken();
                return new Node(name, inner.fields());
            }
            fields.add(name);
            fields.add(value instanceof String number && name.equals("fval") ? Numerals.plain(number) : value);
        }
        return new Node("", new FieldMap(fields));
    }

    private Object value(JsonToken token) {
        return switch (token) {
            case START_OBJECT -> node();
            case START_ARRAY -> list();
            case VALUE_NUMBER_INT -> json.getLongValue();
            case VALUE_TRUE, VALUE_FALSE -> json.getBooleanValue();
            default -> json.getString();
        };
    }

    private List<Object> list() {
        List<Object> items = new ArrayList<>();
        for (JsonToken token = json.nextToken(); token != JsonToken.END_ARRAY; token = json.nextToken()) {
            items.add(value(token));
        }
        return List.copyOf(items);
    }
}
