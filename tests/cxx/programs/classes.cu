// Members, static members, nested classes and friends.
#include "see.h"

class Account {
    int balance = 0;
    mutable int reads = 0;
    friend struct Auditor;
    __device__ friend int peek(const Account &account);

public:
    static constexpr int limit = 100;
    static const int fee = 2;
    using Amount = int;
    struct Entry { Amount amount; __device__ Amount net() const { return amount - fee; } };

    __device__ Account &deposit(Amount amount) { balance += capped(amount); return *this; }  // uses a later member
    __device__ Amount get() const { ++reads; return this->balance; }
    __device__ Entry statement(Amount extra = limit) const;
    __device__ static Amount capped(Amount amount) { return amount < limit ? amount : limit; }
    __device__ void set(int balance) { Account::balance = balance; }
};
__device__ Account::Entry Account::statement(Amount extra) const { return Entry{balance + extra}; }
__device__ int peek(const Account &account) { return account.balance; }
struct Auditor { __device__ static int reads(const Account &account) { return account.reads; } };

struct Outer { struct Inner; int n; };
struct Outer::Inner { Outer outer; __device__ int twice() const { return outer.n * 2; } };
struct Qualified {
    __device__ int which() & { return 1; }
    __device__ int which() const & { return 2; }
    __device__ int which() && { return 3; }
    __device__ int which() volatile & { return 4; }
};
struct Large {
    int values[20];
    __device__ Large shifted() const { Large r = *this; for (int &v : r.values) ++v; return r; }
};
__device__ Account &touch(Account &account, int &count) { ++count; return account; }

__global__ void test(long long *out, int one) {
    Account account;
    account.deposit(30 * one).deposit(500); SEE(account.get()); SEE((&account)->get()); SEE(Auditor::reads(account));
    SEE(peek(account)); SEE(account.statement().net());
    SEE(account.statement(1).amount); account.set(4); SEE(peek(account));
    SEE(Account::limit); SEE(account.fee); SEE(Account::capped(7)); const int &bound = Account::limit; SEE(bound);
    int count = 0; SEE(touch(account, count).capped(3)); SEE(touch(account, count).limit); SEE(count);
    Account copy = account; copy.deposit(1); SEE(peek(account)); SEE(peek(copy)); SEE(account.Account::get());
    Outer::Inner inner = {{21}}; SEE(inner.twice());
    Qualified q; const Qualified c{}; volatile Qualified v;
    SEE(q.which()); SEE(c.which()); SEE(Qualified().which()); SEE(v.which());
    Large large = {{one}}; large = large.shifted().shifted(); SEE(large.values[0]); SEE(large.values[19]);
    struct Local { int n; __device__ int next() { return ++n; } } local = {5}; local.next(); SEE(local.next());
}
