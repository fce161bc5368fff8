package dev.blindfold.sql.check;

import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.sql.bind.Binder;
import dev.blindfold.sql.bind.Bound;
import dev.blindfold.sql.bind.Errors;
import dev.blindfold.sql.catalog.Additions;
import dev.blindfold.sql.catalog.Capability;
import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.CellFormat;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.KeyRef;
import dev.blindfold.sql.catalog.Label;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.Routine;
import dev.blindfold.sql.catalog.Signature;
import dev.blindfold.sql.catalog.TypeTraits;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.StatementBuilder;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.plan.Slot;
import dev.blindfold.sql.print.Printed;
import dev.blindfold.sql.print.Printer;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.secrecy.Lineage;
import dev.blindfold.sql.secrecy.Secrets;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Collation;
import dev.blindfold.values.Description;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** The check must catch what a defective rewriter or printer would send, so these plans are made by hand. */
class PlanCheckTest {
    private static final Name TABLE = new Name("public", "t");
    private static final EncryptedColumn SSN = new EncryptedColumn(
            1,
            "t.ssn",
            SqlType.TEXT,
            Label.of(Capability.EQUALITY),
            new KeyRef(1, CellFormat.DETERMINISTIC, Family.TEXT, Collation.C),
            null,
            List.of(),
            null);

    private static final class OneTable implements Catalog {
        @Override
        public Optional<Relation> relation(Name name) {
            return Optional.of(new Relation(
                    1,
                    TABLE,
                    'r',
                    List.of(
                            new Relation.Column("id", 1, SqlType.INTEGER, null, null, Map.of()),
                            new Relation.Column("ssn", 2, SqlType.TEXT, null, SSN, Map.of())),
                    null));
        }

        @Override
        public List<Signature> operators(Name name) {
            return List.of();
        }

        @Override
        public Additions additions() {
            return Additions.NONE;
        }

        @Override
        public Map<Integer, TypeTraits> traits(Set<Integer> types) {
            return Map.of();
        }

        @Override
        public Optional<Routine> routine(Name name) {
            return Optional.empty();
        }

        @Override
        public Optional<SqlType> type(String spelling) {
            return Optional.of(SqlType.TEXT);
        }

        @Override
        public String spelling(SqlType type) {
            return BuiltinTypes.spelling(type);
        }

        @Override
        public List<Description.Field> outputs(String query) {
            throw new AssertionError(query);
        }
    }

    @Test
    void passesConstantsThatMeetOnlyPlainColumns() {
        assertThatNoException().isThrownBy(() -> checkUnrewritten("SELECT ssn FROM t WHERE id = 7 OR id = $1", ""));
    }

    @Test
    void catchesASecretHoweverItReachesTheColumn() {
        for (String sql : List.of(
                "SELECT id FROM t WHERE ssn = 'x'",
                "SELECT id FROM t WHERE id = $1 OR ssn = $1",
                "SELECT id FROM t WHERE (id, ssn) IN ((NULL, 'x'))",
                "WITH w AS (SELECT 'x' AS v) SELECT id FROM t, (SELECT v || id AS u FROM w, t) d WHERE ssn = u",
                "SELECT ssn FROM t UNION SELECT CASE WHEN id IS NULL THEN 'x' END FROM t",
                "INSERT INTO t SELECT id, (SELECT 'x') FROM t")) {
            assertThatThrownBy(() -> checkUnrewritten(sql, ""), sql).hasMessageContaining("t.ssn in the clear");
        }
    }

    @Test
    void catchesTextThatIsNotThePlannedTree() {
        assertThatThrownBy(() -> checkUnrewritten("SELECT id FROM t WHERE id = 7", " OR true"))
                .hasMessageContaining("does not read back");
    }

    private static void checkUnrewritten(String sql, String addedText) {
        ParsedStatement parsed = ParsedStatement.parse(sql);
        Bound bound =
                Binder.bind(StatementBuilder.statement(parsed.node()), List.of(), new OneTable(), new Errors(parsed));
        Trees.Inventory parts = Trees.inventory(bound.statement());
        Secrets secrets = new Secrets(bound, new Effects(new OneTable()), parts, new Lineage(parts));
        Printed text = new Printed(Printer.print(bound.statement()).sql() + addedText, Map.of());
        PlanCheck.verify(new Plan.Direct(bound.statement(), text, List.of(new Slot.Plain(0)), List.of(), 0), secrets);
    }
}
