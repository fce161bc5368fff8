package dev.blindfold.compatibility.applications;

import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Stack;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import java.io.IOException;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.time.LocalDate;
import liquibase.Liquibase;
import liquibase.database.jvm.JdbcConnection;
import liquibase.exception.LiquibaseException;
import liquibase.resource.DirectoryResourceAccessor;
import org.hibernate.Session;
import org.hibernate.SessionFactory;
import org.hibernate.jpa.HibernatePersistenceConfiguration;
import org.hibernate.tool.schema.Action;
import org.junit.jupiter.api.Test;

/** Liquibase's refactorings move the listed columns about, and Hibernate validates and uses the result. */
class HibernateIT {
    @Entity(name = "Member")
    static class Member {
        @Id
        long id;

        String name;
        String email;
        String town;
        LocalDate born;
        BigDecimal fee;
    }

    private final Application application = Application.named("hibernate");

    @Test
    void usesWhatLiquibaseHasInstalledAndReshaped() throws IOException, SQLException, LiquibaseException {
        // Liquibase would otherwise report its use to its makers.
        System.setProperty("liquibase.analytics.enabled", "false");
        try (Stack stack = application.start()) {
            Database database = stack.proxied();
            try (Liquibase liquibase = new Liquibase(
                    "changes.yaml",
                    new DirectoryResourceAccessor(application.folder()),
                    new JdbcConnection(database.connect()))) {
                liquibase.update();
            }
            try (SessionFactory factory = new HibernatePersistenceConfiguration("club")
                    .jdbcUrl(database.jdbcUrl())
                    .jdbcCredentials(database.user(), database.password())
                    .schemaToolingAction(Action.VALIDATE)
                    .managedClass(Member.class)
                    .createEntityManagerFactory()) {
                factory.inTransaction(HibernateIT::use);
            }
            assertThat(database.value("SELECT string_agg(name, ', ') FROM town"))
                    .isEqualTo("Hushford");
            assertThat(stack.behind().value("SELECT name FROM member")).startsWith("\\x");
            Application.assertNoSecrets(stack.tap());
        }
    }

    private static void use(Session session) {
        Member ada = session.createQuery("from Member where lower(email) = lower(?1)", Member.class)
                .setParameter(1, "HUSH1@example.test")
                .getSingleResult();
        assertThat(ada.name).isEqualTo("Ada Hush");
        ada.fee = ada.fee.add(BigDecimal.ONE);
        assertThat(session.createQuery("select sum(fee) from Member where town = 'Hushford'", BigDecimal.class)
                        .getSingleResult())
                .isEqualTo("66.50");
        assertThat(session.createQuery("select name from Member where name like ?1 order by born desc", String.class)
                        .setParameter(1, "% Hush%")
                        .setMaxResults(2)
                        .list())
                .containsExactly("Cy Hush", "Bob Hushby");
    }
}
