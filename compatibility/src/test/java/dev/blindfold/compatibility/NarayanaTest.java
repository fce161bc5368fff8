package dev.blindfold.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import com.arjuna.ats.arjuna.common.ObjectStoreEnvironmentBean;
import com.arjuna.ats.arjuna.common.arjPropertyManager;
import com.arjuna.ats.arjuna.common.recoveryPropertyManager;
import com.arjuna.ats.arjuna.recovery.RecoveryManager;
import com.arjuna.ats.internal.arjuna.recovery.AtomicActionRecoveryModule;
import com.arjuna.ats.internal.jta.recovery.arjunacore.XARecoveryModule;
import com.arjuna.ats.jta.recovery.XAResourceRecoveryHelper;
import com.arjuna.common.internal.util.propertyservice.BeanPopulator;
import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Stack;
import jakarta.transaction.TransactionManager;
import java.nio.file.Path;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import javax.sql.XAConnection;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.postgresql.core.BaseConnection;
import org.postgresql.xa.PGXAConnection;
import org.postgresql.xa.PGXADataSource;

/** One XA transaction over a plain database and the proxy. */
class NarayanaTest {
    private static final String BALANCE = "SELECT balance FROM accounts";

    @Test
    void commitsAndRecoversAfterTheProxyIsKilledBetweenThePhases(@TempDir Path log) throws Exception {
        keepLogIn(log);
        try (Cluster cluster = Cluster.start("max_prepared_transactions = 4");
                Stack stack = Stack.start(cluster)) {
            for (Database database : List.of(stack.plain(), stack.proxied())) {
                database.execute(
                        "CREATE TABLE accounts (id int PRIMARY KEY, balance int)",
                        "INSERT INTO accounts VALUES (1, 100)");
            }
            stack.proxied().execute("SECURITY LABEL FOR blindfold ON COLUMN accounts.balance IS 'order'");

            transfer(stack, () -> {});
            assertThat(stack.plain().value(BALANCE)).isEqualTo("90");
            assertThat(stack.proxied().value(BALANCE)).isEqualTo("110");

            transfer(stack, stack.proxy()::kill);
            stack.proxy().restart();
            assertThat(stack.plain().value(BALANCE)).isEqualTo("80");
            assertThat(stack.proxied().value(BALANCE)).isEqualTo("110");

            recover(stack.proxied());
            assertThat(stack.proxied().value(BALANCE)).isEqualTo("120");
            assertThat(stack.proxied().value("SELECT count(*) FROM pg_prepared_xacts"))
                    .isEqualTo("0");
        }
    }

    private static void transfer(Stack stack, Runnable betweenPhases) throws Exception {
        TransactionManager manager = com.arjuna.ats.jta.TransactionManager.transactionManager();
        XAConnection from = new PGXAConnection(stack.plain().connect().unwrap(BaseConnection.class)) {
            @Override
            public void commit(Xid transaction, boolean onePhase) throws XAException {
                betweenPhases.run();
                super.commit(transaction, onePhase);
            }
        };
        XAConnection to = connect(stack.proxied());
        manager.begin();
        manager.getTransaction().enlistResource(from.getXAResource());
        manager.getTransaction().enlistResource(to.getXAResource());
        try (Statement debit = from.getConnection().createStatement();
                Statement credit = to.getConnection().createStatement()) {
            debit.execute("UPDATE accounts SET balance = balance - 10");
            credit.execute("UPDATE accounts SET balance = balance + 10");
        }
        manager.commit();
        from.close();
        to.close();
    }

    private static void recover(Database database) throws SQLException {
        XAConnection connection = connect(database);
        XAResource resource = connection.getXAResource();
        XARecoveryModule resources = new XARecoveryModule();
        resources.addXAResourceRecoveryHelper(new XAResourceRecoveryHelper() {
            @Override
            public boolean initialise(String parameter) {
                return true;
            }

            @Override
            public XAResource[] getXAResources() {
                return new XAResource[] {resource};
            }
        });
        recoveryPropertyManager
                .getRecoveryEnvironmentBean()
                .setRecoveryModules(List.of(new AtomicActionRecoveryModule(), resources));
        RecoveryManager recovery = RecoveryManager.manager(RecoveryManager.DIRECT_MANAGEMENT);
        recovery.scan();
        recovery.terminate();
        connection.close();
    }

    private static void keepLogIn(Path folder) {
        BeanPopulator.getDefaultInstance(ObjectStoreEnvironmentBean.class).setObjectStoreDir(folder.toString());
        for (String store : List.of("communicationStore", "stateStore")) {
            BeanPopulator.getNamedInstance(ObjectStoreEnvironmentBean.class, store)
                    .setObjectStoreDir(folder.toString());
        }
        recoveryPropertyManager.getRecoveryEnvironmentBean().setRecoveryBackoffPeriod(1);
        arjPropertyManager.getCoordinatorEnvironmentBean().setTransactionStatusManagerEnable(false);
    }

    private static XAConnection connect(Database database) throws SQLException {
        PGXADataSource source = new PGXADataSource();
        source.setUrl(database.jdbcUrl());
        return source.getXAConnection(database.user(), database.password());
    }
}
