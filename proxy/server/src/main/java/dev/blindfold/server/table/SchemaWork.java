package dev.blindfold.server.table;

import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.server.definition.OperatorPath;
import dev.blindfold.server.execute.Context;
import dev.blindfold.server.lookup.CatalogEditor;
import dev.blindfold.server.policy.Policy;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.ddl.SqlText;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What the steps of one command share: the client's connection, and one editor of the catalog. */
public final class SchemaWork {
    /** Starts a query in which {@code tree} is the table {@code $1} and all that inherit from it. */
    public static final String TREE = """
            WITH RECURSIVE tree (oid) AS (
                SELECT $1::oid UNION SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = tree.oid)
            """;

    /** Under these, names mean PostgreSQL's own objects, definitions print exactly, and no row is hidden silently. */
    private static final Map<String, String> INTERNAL_SETTINGS = Map.of(
            "search_path", "pg_catalog, pg_temp",
            "client_min_messages", "error",
            "row_security", "off",
            "jit", "off",
            "plan_cache_mode", "force_generic_plan",
            "DateStyle", "ISO",
            "IntervalStyle", "postgres",
            "extra_float_digits", "3",
            "quote_all_identifiers", "off");

    /** Hears of each table that is rewritten, and of its values as they are encrypted. */
    public interface RowCounter {
        void begin(String table, long values);

        void advance(int values);

        void finish();
    }

    private final Context context;
    private final CatalogEditor editor;
    private final List<Parameter> arguments;
    private boolean internal;
    private boolean onlyPlans;
    private @Nullable RowCounter counter;
    private Map<String, String> clientSettings = Map.of();

    public SchemaWork(Context context) {
        this(context, List.of());
    }

    public SchemaWork(Context context, List<Parameter> arguments) {
        this.context = context;
        this.arguments = arguments;
        editor = context.catalog().edit();
    }

    public Context context() {
        return context;
    }

    /** The values of the statement's parameters, with their types. Only the query of CREATE TABLE AS can have any. */
    public List<Parameter> arguments() {
        return arguments;
    }

    public void reportRowsTo(RowCounter listener) {
        counter = listener;
    }

    public Optional<RowCounter> counter() {
        return Optional.ofNullable(counter);
    }

    public CatalogEditor editor() {
        return editor;
    }

    /** Runs the proxy's own steps, which need not qualify PostgreSQL's names and send the client no notices. */
    public <T extends @Nullable Object> T internally(Supplier<T> steps) {
        if (internal) {
            return steps.get();
        }
        // The session remembers the client's settings, and must not take ours for them.
        context.settings();
        internal = true;
        try {
            clientSettings = current(INTERNAL_SETTINGS);
            return under(INTERNAL_SETTINGS, clientSettings, steps);
        } catch (SqlException e) {
            throw e.with(SqlException.POSITION, null).with('W', null);
        } finally {
            internal = false;
        }
    }

    public void internally(Runnable steps) {
        internally(() -> {
            steps.run();
            return true;
        });
    }

    /** Runs steps with the rights of a role that the session may take. */
    public <T> T asRole(String role, Supplier<T> steps) {
        return resolvingUnder(Map.of("role", role), steps);
    }

    /** Lets internal steps resolve names as some client once did. They must not run SQL of their own. */
    public <T> T underPath(String searchPath, Supplier<T> steps) {
        return resolvingUnder(Map.of("search_path", searchPath), steps);
    }

    /** Runs an internal step that has the database bind text again. */
    public void asBound(Runnable step) {
        internally(() -> OperatorPath.widened(context.database())
                .ifPresentOrElse(
                        path -> underPath(path, () -> {
                            step.run();
                            return path;
                        }),
                        step));
    }

    /** Lets internal steps run an expression of the client's, under its settings but with no row hidden. */
    <T> T asClient(Supplier<T> steps) {
        Map<String, String> settings = new HashMap<>(clientSettings);
        settings.remove("row_security");
        return resolvingUnder(settings, steps);
    }

    /** For steps that look names up under settings that the session does not know of. */
    <T> T withFreshNames(Supplier<T> steps) {
        context.catalog().forgetNames();
        try {
            return steps.get();
        } finally {
            context.catalog().forgetNames();
        }
    }

    private <T> T resolvingUnder(Map<String, String> settings, Supplier<T> steps) {
        return under(settings, () -> withFreshNames(steps));
    }

    /** Changes settings for some steps, and restores them however those end. */
    public <T extends @Nullable Object> T under(Map<String, String> settings, Supplier<T> steps) {
        return under(settings, current(settings), steps);
    }

    private <T extends @Nullable Object> T under(
            Map<String, String> settings, Map<String, String> before, Supplier<T> steps) {
        set(settings);
        T result;
        try {
            result = steps.get();
        } catch (SqlException error) {
            // No rollback need follow an error of the proxy's own: some callers try another way.
            try {
                set(before);
            } catch (SqlException _) {
                // The database has failed too, and its rollback restores them.
            }
            throw error;
        }
        set(before);
        return result;
    }

    /** The present values of the same settings. */
    private Map<String, String> current(Map<String, String> settings) {
        List<String> names = List.copyOf(settings.keySet());
        Row values = context.database()
                .query(select(names, name -> "pg_catalog.current_setting(" + SqlText.literal(name) + ")"))
                .getFirst();
        return names.stream().collect(Collectors.toMap(name -> name, name -> values.text(names.indexOf(name))));
    }

    public List<Row> query(String sql, @Nullable Object... values) {
        // Those over a tree are the costly ones, and each label repeats them.
        return internally(() -> sql.startsWith(TREE)
                ? context.database().queryRepeated(sql, values)
                : context.database().query(sql, values));
    }

    /** The first column of each row. */
    public List<String> texts(String sql, @Nullable Object... values) {
        return query(sql, values).stream().map(row -> row.text(0)).toList();
    }

    public void execute(String sql) {
        internally(() -> context.database().execute(sql));
    }

    /** Runs the statement that is made of a VALUES clause, with these rows as its parameters. */
    public void runWithRows(UnaryOperator<String> statement, List<List<Parameter>> rows) {
        List<Parameter> parameters = new ArrayList<>();
        StringJoiner values = new StringJoiner(", ", "VALUES ", "");
        for (List<Parameter> row : rows) {
            StringJoiner numbers = new StringJoiner(", ", "(", ")");
            for (Parameter parameter : row) {
                parameters.add(parameter);
                numbers.add("$" + parameters.size());
            }
            values.add(numbers.toString());
        }
        context.database().run(new Request(statement.apply(values.toString()), parameters, Formats.TEXT), _ -> {});
    }

    /** Runs text that was cut or edited from the client's, under the client's settings. Returns the tag. */
    public String runEdited(String sql) {
        try {
            return context.database().execute(sql);
        } catch (SqlException e) {
            throw e.with(SqlException.POSITION, null);
        }
    }

    /** Runs the client's statement as written. Returns the tag. */
    public String forward(ParsedStatement statement) {
        return forward(statement, sql -> context.database().execute(sql));
    }

    public static String forward(ParsedStatement statement, UnaryOperator<String> runner) {
        try {
            return runner.apply(statement.sql());
        } catch (SqlException e) {
            String position = e.fields().get(SqlException.POSITION);
            throw position == null
                    ? e
                    : e.with(
                            SqlException.POSITION,
                            Integer.toString(Integer.parseInt(position) + statement.position(statement.start()) - 1));
        }
    }

    /** Brings the catalog in step with the DDL so far. */
    public void changed() {
        context.catalog().schemaChanged();
        editor.reconcile();
    }

    /** Resolves a name as the client would. Not for internal steps, whose search path is another. */
    public Optional<Relation> find(Name name) {
        return context.catalog().relation(name);
    }

    /** The relation that is where CREATE would put one of this name. */
    public Optional<Relation> created(Name name) {
        String schema = name.schema();
        if (schema == null) {
            schema = context.database()
                    .query("SELECT pg_catalog.current_schema()")
                    .getFirst()
                    .optionalText(0);
        }
        return schema == null ? Optional.empty() : context.catalog().relation(new Name(schema, name.name()));
    }

    public Relation relation(int oid) {
        return editor.relation(oid)
                .orElseThrow(() -> new SqlException(
                        SqlState.SERIALIZATION_FAILURE, "could not serialize access due to a concurrent drop"));
    }

    /** A relation's name, as SQL for internal steps. */
    public String nameOf(int relation) {
        return texts("SELECT $1::oid::regclass", oid(relation)).getFirst();
    }

    public int oidOf(String relation) {
        return query("SELECT $1::regclass::oid", relation).getFirst().integer(0);
    }

    /** A table and all that inherit from it, the table first. */
    public List<Integer> tree(int table) {
        return query(TREE + "SELECT oid FROM tree", oid(table)).stream()
                .map(row -> row.integer(0))
                .toList();
    }

    /** Keeps every other session off a table and all that inherit from it. Only its owner may. */
    public void seize(int table) {
        editor.begin(onlyPlans ? List.of() : List.of(table));
        if (!onlyPlans) {
            internally(() -> lock(table));
        }
        context.catalog().schemaChanged();
    }

    /** From here on {@link #seize} locks only the catalog, for work that changes no table and is checked again later. */
    public void onlyPlan() {
        onlyPlans = true;
    }

    /** Whether the transaction's queries may miss rows that others have committed. */
    boolean hasFixedSnapshot() {
        return !texts("SHOW transaction_isolation").getFirst().startsWith("read ");
    }

    /** What the policy file says of a column. */
    public Optional<Policy.Entry> listed(TableColumn column) {
        return context.catalog().policy().entryFor(column.table(), column.name());
    }

    public void requireAdmin() {
        if (!context.identity().isAdmin()) {
            throw new SqlException(SqlState.INSUFFICIENT_PRIVILEGE, "only an admin of the proxy may set labels")
                    .with(SqlException.HINT, "Log in as a user made with: blindfold user add NAME --admin");
        }
    }

    /** For whatever would test a column's values, or put them under another name. */
    public void requireAccess(EncryptedColumn column) {
        if (!context.identity().mayDecrypt(column)) {
            throw new SqlException(SqlState.INSUFFICIENT_PRIVILEGE, "permission denied for column " + column.name());
        }
    }

    /** The type's name in SQL, under the search path of the moment. */
    public String spelling(SqlType type) {
        return BuiltinTypes.isBuiltin(type)
                ? BuiltinTypes.spelling(type)
                : texts("SELECT pg_catalog.format_type($1, NULL)", oid(type.oid()))
                        .getFirst();
    }

    public static String oid(int oid) {
        return Integer.toUnsignedString(oid);
    }

    public void refuseTyped(int table) {
        for (String typed : texts("SELECT relname FROM pg_class WHERE oid = $1 AND reloftype <> 0", oid(table))) {
            throw SqlException.refusal(
                    "typed table " + typed + " cannot have encrypted columns", "Run ALTER TABLE ... NOT OF first.");
        }
    }

    private void lock(int table) {
        refuseTyped(table);
        // LOCK needs a transaction block. This takes the same lock and changes nothing.
        execute("ALTER TABLE " + nameOf(table) + " DROP COLUMN IF EXISTS \"bf$none\"");
        query("SELECT inhrelid FROM pg_inherits WHERE inhparent = $1", oid(table))
                .forEach(child -> lock(child.integer(0)));
    }

    private void set(Map<String, String> settings) {
        context.database()
                .execute(select(
                        settings.keySet(),
                        name -> "pg_catalog.set_config(%s, %s, true)"
                                .formatted(
                                        SqlText.literal(name), SqlText.literal(requireNonNull(settings.get(name))))));
    }

    private static String select(Collection<String> names, UnaryOperator<String> item) {
        return names.stream().map(item).collect(Collectors.joining(", ", "SELECT ", ""));
    }
}
