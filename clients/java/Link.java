import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;

/** Links a run by the window rule: java -cp DRIVER.jar Link.java JDBC_URL RUN */
public class Link {
  public static void main(String[] args) throws SQLException {
    try (Connection db = DriverManager.getConnection(args[0])) {
      db.setAutoCommit(false);
      db.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
      try (PreparedStatement call = db.prepareStatement("CALL asset_link_window(?, true)")) {
        call.setLong(1, Long.parseLong(args[1]));
        ResultSet row = call.executeQuery();
        row.next();
        String counts = "linked " + row.getInt("linked") + ", consumed " + row.getInt("consumed");
        db.commit();
        System.out.println(counts);
      }
    }
  }
}
