SELECT city, order_id FROM shops s, payments p, orders o WHERE o.shop = s.shop AND o.id = p.order_id;
