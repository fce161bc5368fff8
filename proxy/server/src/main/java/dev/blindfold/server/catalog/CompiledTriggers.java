package dev.blindfold.server.catalog;

import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.sql.tree.Lists;
import java.util.List;
import java.util.Set;

/** Puts PL/pgSQL in place of those of PostgreSQL's compiled trigger functions whose arguments say all that they do. */
final class CompiledTriggers {
    private CompiledTriggers() {}

    /** Any other trigger, and one that its function would reject, stays as it is. */
    static Trigger readable(Trigger trigger) {
        Code function = trigger.function();
        List<String> arguments = trigger.arguments();
        if (!Set.of("c", "internal").contains(function.language())
                || !trigger.eachRow()
                || trigger.timing() != Trigger.Timing.BEFORE
                || trigger.events().contains(Trigger.Event.DELETE)) {
            return trigger;
        }
        return switch (function.body()) {
            case "moddatetime" ->
                arguments.size() == 1 && !trigger.events().contains(Trigger.Event.INSERT)
                        ? assigning(trigger, "pg_catalog.now()", trigger.columns())
                        : trigger;
            case "tsvector_update_trigger_byid" ->
                arguments.size() > 2 && arguments.get(1).matches("\\w+\\.\\w+")
                        ? indexing(trigger, "'" + arguments.get(1) + "'::pg_catalog.regconfig")
                        : trigger;
            case "tsvector_update_trigger_bycolumn" ->
                arguments.size() > 2 ? indexing(trigger, field(arguments.get(1))) : trigger;
            default -> trigger;
        };
    }

    /** It acts on an UPDATE only if that assigns one of the texts. A bar parts them without making a word. */
    private static Trigger indexing(Trigger trigger, String configuration) {
        List<String> texts = trigger.arguments().subList(2, trigger.arguments().size());
        return texts.containsAll(trigger.columns())
                ? assigning(
                        trigger,
                        "pg_catalog.to_tsvector(%s, pg_catalog.concat_ws(' | ', %s))"
                                .formatted(configuration, String.join(", ", Lists.map(texts, CompiledTriggers::field))),
                        trigger.columns().isEmpty() ? texts : trigger.columns())
                : trigger;
    }

    private static Trigger assigning(Trigger trigger, String value, List<String> columns) {
        Code function = trigger.function();
        String body = "BEGIN " + field(trigger.arguments().getFirst()) + " := " + value + "; RETURN NEW; END";
        return trigger.running(
                new Code(
                        function.oid(),
                        function.name(),
                        function.kind(),
                        "plpgsql",
                        body,
                        List.of(),
                        Code.TRIGGER,
                        false,
                        false,
                        function.volatility(),
                        false,
                        function.owner(),
                        function.settings()),
                columns);
    }

    private static String field(String column) {
        return "NEW." + Name.quote(column);
    }
}
