package dev.blindfold.server.admin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.testkit.Certificate;
import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Machine;
import dev.blindfold.testkit.ProxyProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.openqa.selenium.By;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;

/** The page in a real browser, over HTTPS. With {@code -Dblindfold.screenshot=FILE} it saves the README's picture. */
class ConsoleTest {
    private static final String MARKUP = "<img src=x onerror=alert(1)><b>bold</b>";

    private static final int PORT = Machine.freePort();
    private static Database behind;
    private static ProxyProcess proxy;
    private static ChromeDriver browser;

    @BeforeAll
    static void start(@TempDir Path folder) {
        Certificate certificate = Certificate.create(folder, "proxy", "IP:127.0.0.1");
        behind = Cluster.shared().newDatabase();
        proxy = ProxyProcess.init(behind)
                .serve(
                        "--admin-listen=127.0.0.1:" + PORT,
                        "--tls-cert=" + certificate.file(),
                        "--tls-key=" + certificate.key());
        proxy.database().execute("""
                CREATE TABLE payroll (id integer PRIMARY KEY, email text, grade integer, salary numeric(12,2), notes text);
                SECURITY LABEL FOR blindfold ON COLUMN payroll.email IS 'equality';
                SECURITY LABEL FOR blindfold ON COLUMN payroll.grade IS 'equality';
                SECURITY LABEL FOR blindfold ON COLUMN payroll.salary IS 'order, sum';
                SECURITY LABEL FOR blindfold ON COLUMN payroll.notes IS 'search';
                INSERT INTO payroll VALUES (1, 'a@example.com', 1, 52000, 'night shift'),
                    (2, 'b@example.com', 2, 61000, 'day shift'), (3, 'c@example.com', 1, 48000, 'day shift'),
                    (4, 'd@example.com', 2, 74500, 'on leave'), (5, 'e@example.com', 2, 58250, 'late shift'),
                    (6, 'f@example.com', 1, 39000, NULL);
                CREATE SCHEMA old;
                CREATE TABLE staff (department text, email text, salary numeric(12,2), phone text UNIQUE);
                CREATE TABLE old.staff (email text);
                SECURITY LABEL FOR blindfold ON COLUMN staff.email IS 'store';
                SECURITY LABEL FOR blindfold ON COLUMN staff.salary IS 'store';
                SECURITY LABEL FOR blindfold ON COLUMN old.staff.email IS 'store';
                INSERT INTO staff VALUES ('Sales', 'somebody.with.a.long.name@example.com', 123291.58)""");
        browser = Browser.start();
    }

    @AfterAll
    static void stop() {
        try {
            proxy.close();
        } finally {
            browser.quit();
        }
    }

    @BeforeEach
    void open() {
        browser.executeCdpCommand("Emulation.clearDeviceMetricsOverride", Map.of());
        browser.get("https://127.0.0.1:" + PORT + "/");
    }

    @Test
    void anAdminSeesTheColumnsAndAQueryFromBothSides() throws IOException {
        logIn(Cluster.USER, Cluster.PASSWORD);
        assertThat(awaitText("columns"))
                .contains(
                        "public.payroll.salary",
                        "public.staff.email",
                        "old.staff.email",
                        "numeric(12,2)",
                        "order, sum",
                        "shared words")
                .doesNotContain("distinct");
        byId("count").click();
        Machine.await("the counts", () -> byId("columns").getText().contains("Warning: few distinct values"));

        run("""
                SELECT email, salary
                FROM payroll
                WHERE salary > 50000
                  AND blindfold.has_words(notes, 'shift')
                ORDER BY salary DESC""");
        assertThat(texts("#answer td"))
                .containsExactly("b@example.com", "61000.00", "e@example.com", "58250.00", "a@example.com", "52000.00");
        assertThat(byId("sent").getText()).contains("payroll", "$1", "\\x").doesNotContain("shift", "> 50000");
        assertThat(texts("#returned td")).hasSize(6).allMatch(cell -> cell.startsWith("\\x"));
        assertThat(byId("plan").getText()).contains("The database did all the work");
        String screenshot = System.getProperty("blindfold.screenshot");
        if (screenshot != null) {
            Files.write(Path.of(screenshot), browser.getScreenshotAs(OutputType.BYTES));
        }

        byId("logout").click();
        assertThat(byId("login").isDisplayed()).isTrue();
        assertThat(browser.getPageSource()).doesNotContain("example.com", "payroll");
    }

    @Test
    void markupInValuesNamesAndErrorsStaysText() {
        proxy.database().execute("""
                CREATE TABLE marked ("%1$s" text, plain text);
                SECURITY LABEL FOR blindfold ON COLUMN marked."%1$s" IS 'store';
                INSERT INTO marked VALUES ('%1$s', '%1$s')""".formatted(MARKUP));
        try {
            logIn(Cluster.USER, Cluster.PASSWORD);
            assertThat(awaitText("columns")).contains(MARKUP);
            run("TABLE marked");
            assertThat(texts("#answer th, #answer td")).containsExactly(MARKUP, "plain", MARKUP, MARKUP);
            assertThat(byId("sent").getText()).contains(MARKUP);
            assertThat(texts("#returned td")).contains(MARKUP);
            assertThat(texts("main img, main b")).isEmpty();
            assertThat(run("SELECT plain::integer FROM marked")).contains(MARKUP, "22P02");
            assertThat(texts("main img, main b")).isEmpty();
            assertThatThrownBy(() -> browser.executeScript("document.body.innerHTML = arguments[0]", MARKUP))
                    .hasMessageContaining("TrustedHTML");
        } finally {
            proxy.database().execute("DROP TABLE marked");
        }
    }

    @Test
    void othersStayAtTheLoginForm() {
        proxy.addUser("clerk", "a password");
        logIn("clerk", "not it");
        assertThat(awaitText("login-problem")).contains("password authentication failed");
        open();
        logIn("clerk", "a password");
        assertThat(awaitText("login-problem")).contains("only an admin");
        assertThat(byId("console").isDisplayed()).isFalse();
        assertThat(new AdminClient(PORT, "none").get("/").statusCode())
                .as("plain HTTP")
                .isEqualTo(400);
    }

    @Test
    void aCellIsCiphertextAlsoWhenItsValueComesFromACompanion() {
        proxy.database().execute("""
                CREATE TABLE priced (id integer, price numeric);
                SECURITY LABEL FOR blindfold ON COLUMN priced.price IS 'equality';
                INSERT INTO priced VALUES (1, 7.50)""");
        try {
            enter();
            run("TABLE priced");
            assertThat(texts("#returned th"))
                    .containsExactly("id (plain)", "priced.price (ciphertext)", "priced.price (ciphertext)");
        } finally {
            proxy.database().execute("DROP TABLE priced");
        }
    }

    @Test
    void aFinishedQuerySaysWhyAndShowsWhatWasPlain() {
        enter();
        run("SELECT department, upper(email) FROM staff LIMIT 2");
        assertThat(byId("plan").getText())
                .contains("Finished by the proxy: upper() on encrypted column staff.email", "Scan staff");
        assertThat(texts("#returned th")).contains("department (plain)", "staff.email (ciphertext)");
        assertThat(texts("#returned td")).contains("Sales");

        proxy.database().execute("SELECT 1 FROM staff WHERE email LIKE '%Hush%'");
        assertThatThrownBy(() -> proxy.database().execute("UPDATE staff SET department = salary"))
                .hasMessageContaining("0A000");
        byId("refresh").click();
        Machine.await("the refusal", () -> byId("columns").getText().contains("Refused 1 time"));
        assertThat(texts(".column"))
                .anySatisfy(
                        it -> assertThat(it).startsWith("public.staff.email").contains("LIKE", "Add 'like'"))
                .anySatisfy(
                        it -> assertThat(it).startsWith("public.staff.salary").contains("Label staff.department"))
                .anySatisfy(it -> assertThat(it).startsWith("old.staff.email").doesNotContain("Finished"))
                .noneMatch(it -> it.contains("Hush"));
    }

    @ParameterizedTest
    @ValueSource(ints = {1280, 375})
    void theAnswerComesFirstAndNothingIsOutOfSight(int width) {
        browser.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", 800, "deviceScaleFactor", 1, "mobile", false));
        enter();
        byId("count").click();
        Machine.await("the counts", () -> byId("columns").getText().contains("Warning"));
        assertThat(run("SELECT *, email, email, email, salary FROM staff")).contains("123291.58");
        assertThat(byId("answer").getRect().getY())
                .isLessThan(400)
                .isLessThan(byId("sent").getRect().getY());
        assertThat(browser.executeScript("""
                return [...document.querySelectorAll("html, main *")]
                    .filter((it) => it.checkVisibility() && it.scrollWidth > it.clientWidth + 1 && it.clientWidth > 0)
                    .map((it) => it.tagName + "#" + it.id).join()""")).isEqualTo("");
    }

    @Test
    void noticesAreShownAndErrorsAreAboutWhatWasTyped() {
        enter();
        assertThat(run("DO $$BEGIN RAISE NOTICE 'look here'; END$$")).contains("look here");
        assertThat(run("UPDATE staff SET salary = salary + 1"))
                .contains("only reads")
                .doesNotContain("FOR UPDATE");
        assertThat(run("SELECT 1; SELECT 2"))
                .contains("one statement at a time")
                .doesNotContain("prepared");
    }

    @Test
    void adviceAndThePlanAreThoseOfTheCommands() throws IOException {
        enter();
        byId("rehearse").click();
        assertThat(awaitText("policy-problem")).contains("is missing");
        byId("advise").click();
        assertThat(awaitText("policy")).contains("staff.phone = equality", "unique index staff_phone_key");
        Path file = Files.writeString(proxy.home().resolve("policy"), "staff.phone = store");
        try {
            byId("rehearse").click();
            assertThat(awaitText("policy")).contains("1 blocker", "staff_phone_key", "Way out: Add equality");
        } finally {
            Files.delete(file);
        }
    }

    @Test
    void aQueryOfAnEarlierLoginDoesNotDisturbTheNext() throws SQLException {
        enter();
        try (Connection holder = behind.connect()) {
            holder.createStatement().execute("SELECT pg_advisory_lock(7)");
            byId("sql").sendKeys("SELECT pg_advisory_lock(7), 'late'");
            byId("run").click();
            assertThat(awaitText("answer-status")).startsWith("Running");
            byId("logout").click();
            enter();
            assertThat(run("SELECT 'fresh'")).contains("fresh");
        }
        Machine.await(
                "the late answer",
                () -> Long.valueOf(2)
                        .equals(
                                browser.executeScript(
                                        "return performance.getEntriesByType('resource').filter((it) => it.name.endsWith('/query')).length")));
        byId("refresh").click();
        Machine.await("the list", () -> byId("refresh").isEnabled());
        assertThat(byId("result").getText()).contains("fresh").doesNotContain("late", "logged out", "log in");
    }

    @Test
    void aDemotedAdminIsSentOutAndKeepsTheTypedSql() {
        proxy.addUser("deputy", "a password", "--admin");
        logIn("deputy", "a password");
        awaitText("columns");
        byId("sql").sendKeys("SELECT 'typed'");
        proxy.run("", "user", "change", "deputy", "--no-admin").orThrow();
        byId("run").click();
        assertThat(awaitText("login-problem")).contains("log in again");
        assertThat(browser.getPageSource()).doesNotContain("payroll");

        proxy.run("", "user", "change", "deputy", "--admin").orThrow();
        logIn("deputy", "a password");
        awaitText("columns");
        assertThat(byId("sql").getDomProperty("value")).isEqualTo("SELECT 'typed'");
    }

    @Test
    void withTheDatabaseDownTheListStays() {
        enter();
        Database administration = Cluster.shared().database("postgres");
        administration.execute("ALTER DATABASE " + behind.name() + " ALLOW_CONNECTIONS false");
        try {
            byId("count").click();
            assertThat(awaitText("columns-problem")).contains("not currently accepting connections");
            assertThat(byId("columns").getText()).contains("payroll.salary");
            assertThat(run("SELECT 1")).contains("not currently accepting connections");
        } finally {
            administration.execute("ALTER DATABASE " + behind.name() + " ALLOW_CONNECTIONS true");
        }
        assertThat(run("SELECT 'back'")).contains("back");
    }

    private static void enter() {
        logIn(Cluster.USER, Cluster.PASSWORD);
        awaitText("columns");
    }

    private static void logIn(String user, String password) {
        byId("user").clear();
        byId("user").sendKeys(user);
        byId("password").sendKeys(password + "\n");
    }

    private static String run(String sql) {
        byId("sql").clear();
        byId("sql").sendKeys(sql);
        byId("run").click();
        Machine.await("the answer", () -> byId("run").isEnabled());
        return byId("result").getText();
    }

    private static String awaitText(String id) {
        Machine.await(id, () -> !byId(id).getText().isEmpty());
        return byId(id).getText();
    }

    private static List<String> texts(String selector) {
        return browser.findElements(By.cssSelector(selector)).stream()
                .map(WebElement::getText)
                .toList();
    }

    private static WebElement byId(String id) {
        return browser.findElement(By.id(id));
    }
}
