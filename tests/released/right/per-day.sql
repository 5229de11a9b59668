SELECT sent, COUNT(*) AS parcels, SUM(weight) AS weight FROM parcels GROUP BY sent;
