package dev.blindfold.server.definition;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.ddl.Definer;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.routine.Reach;
import dev.blindfold.sql.secrecy.TrustedFunctions;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.ArrayText;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.UserType;
import dev.blindfold.values.error.SqlException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One of the users' objects, as the database describes it. See {@code blindfold.describe_definitions}.
 *
 * @param identity names it across a dump and restore
 * @param members the names of the functions and operators that it is or brings
 */
public record Definition(
        int oid,
        Kind kind,
        Name name,
        String identity,
        List<String> statements,
        List<Integer> needs,
        List<Integer> provides,
        List<String> members,
        Map<Name, UserType> types,
        List<Integer> operands,
        String note,
        Reading reading) {
    /** The kind under which the authenticated catalog keeps digests of code. */
    public static final String VOUCHED = "user code";

    /** See {@code blindfold.placeholder}. */
    private static final String PLACEHOLDER = "\n-- blindfold 1 ";

    public enum Kind {
        ENUM(Definer.Product.ENUM),
        COMPOSITE(Definer.Product.COMPOSITE),
        RANGE(Definer.Product.RANGE),
        COLLATION(Definer.Product.COLLATION),
        EXTENSION(Definer.Product.EXTENSION),
        DOMAIN(Definer.Product.DOMAIN),
        FUNCTION(Definer.Product.FUNCTION),
        AGGREGATE(Definer.Product.AGGREGATE),
        OPERATOR(Definer.Product.OPERATOR),
        CAST(Definer.Product.CAST),
        DICTIONARY(Definer.Product.DICTIONARY),
        CONFIGURATION(Definer.Product.CONFIGURATION);

        private final Definer.Product product;

        Kind(Definer.Product product) {
            this.product = product;
        }
    }

    /**
     * What the statements themselves say, which the database cannot misreport.
     *
     * @param reach null if they do not make an object of their kind, or make one that is not pure
     * @param isCode whether the authenticated catalog has to vouch for them
     * @param body that of a function
     */
    public record Reading(
            @Nullable Reach reach, boolean isCode, @Nullable String body, String digest) {
        static Reading of(Kind kind, List<String> statements) {
            String digest = Digests.of(String.join("\0", statements));
            List<Definer> parsed;
            try {
                parsed = Lists.map(statements, it -> new Definer(ParsedStatement.parse(it)));
            } catch (SqlException _) {
                parsed = List.of();
            }
            if (parsed.isEmpty()
                    || !makes(parsed.getFirst(), kind)
                    || !Lists.rest(parsed).stream()
                            .allMatch(it -> kind == Kind.CONFIGURATION && it.altersConfiguration())) {
                return new Reading(null, false, null, digest);
            }
            Definer first = parsed.getFirst();
            return switch (kind) {
                case ENUM, COMPOSITE, RANGE, COLLATION, EXTENSION -> new Reading(Reach.NOTHING, false, null, digest);
                case DOMAIN, FUNCTION ->
                    new Reading(
                            Reach.of(first.statement()).orElse(null),
                            true,
                            Reach.body(first.statement()).orElse(null),
                            digest);
                case AGGREGATE, OPERATOR, CAST, DICTIONARY, CONFIGURATION ->
                    new Reading(Reach.NOTHING, !first.castsThroughText(), null, digest);
            };
        }

        private static boolean makes(Definer first, Kind kind) {
            return first.makes(kind.product)
                    && (kind != Kind.EXTENSION || TrustedFunctions.EXTENSIONS.contains(first.extension()));
        }
    }

    static Definition read(Row row) {
        Kind kind = Kind.valueOf(row.text(1));
        Name name = new Name(row.optionalText(2), row.text(3));
        List<String> statements = ArrayText.names(row.text(5));
        Map<Name, UserType> types = new HashMap<>();
        ArrayText.names(row.text(9)).forEach(facts -> readType(name, ArrayText.names(facts), types));
        return new Definition(
                row.integer(0),
                kind,
                name,
                kind.name().toLowerCase(Locale.ROOT) + " " + row.text(4),
                statements,
                oids(row.text(6)),
                oids(row.text(7)),
                ArrayText.names(row.text(8)),
                types,
                oids(row.text(10)),
                row.text(11),
                Reading.of(kind, statements));
    }

    /** Whether it could run on the trusted side once the catalog vouches for it. */
    public boolean needsVouching() {
        return reading.isCode() && (reading.reach() != null || mayBeGivenSecrets());
    }

    /** The proxy interprets a function that is not pure for such a call. One that has moved is vouched for as such. */
    private boolean mayBeGivenSecrets() {
        return kind == Kind.FUNCTION
                && !identity.endsWith("()")
                && !statements.getFirst().contains(PLACEHOLDER);
    }

    public boolean isVouchedBy(Map<String, String> digests) {
        return reading.digest().equals(digests.get(identity));
    }

    /** Whether a role needs a grant to call it. */
    public boolean isRestricted() {
        return note.equals("restricted");
    }

    /** Whether it is an aggregate for which a parallel plan runs other code of the user's than a serial one does. */
    boolean dependsOnPlan() {
        return note.equals("combines");
    }

    /** The names by which a statement can use it, but for its types'. */
    List<Name> names() {
        return kind == Kind.CONFIGURATION ? List.of(name) : Lists.map(members, it -> new Name(name.schema(), it));
    }

    Definition withStatements(List<String> others, List<Integer> needed) {
        return new Definition(
                oid, kind, name, identity, others, needed, provides, members, types, operands, note, reading);
    }

    private static void readType(Name owner, List<String> facts, Map<Name, UserType> types) {
        int oid = Integer.parseUnsignedInt(facts.get(0));
        Name name = new Name(owner.schema(), facts.get(1));
        boolean collatable = !facts.get(3).equals("0");
        UserType.Kind kind = switch (facts.get(2)) {
            case "e" -> UserType.Kind.ENUM;
            case "d" -> UserType.Kind.DOMAIN;
            case "c" -> UserType.Kind.COMPOSITE;
            default ->
                owner.name().equals("citext") && facts.get(2).equals("b") ? UserType.Kind.CITEXT : UserType.Kind.OTHER;
        };
        SqlType base = new SqlType(Integer.parseUnsignedInt(facts.get(5)), Integer.parseInt(facts.get(6)));
        int array = Integer.parseUnsignedInt(facts.get(4));
        List<String> labels = facts.subList(7, facts.size());
        types.put(name, new UserType(oid, name.sql(), kind, collatable, array, base, labels));
        types.put(
                new Name(name.schema(), name.name() + "[]"),
                new UserType(array, name.sql() + "[]", UserType.Kind.ARRAY, collatable, 0, SqlType.of(oid), List.of()));
    }

    private static List<Integer> oids(String array) {
        return Lists.map(ArrayText.names(array), Integer::parseUnsignedInt);
    }
}
