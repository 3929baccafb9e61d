// A Windows program that needs no library, with functions of many shapes. It is linked for its PDB, and never run.
// In this folder, testdata/native.pdb comes from:
//   clang --target=x86_64-pc-windows-msvc -g -gcodeview -fno-exceptions -ffile-compilation-dir=.
//     -no-canonical-prefixes -resource-dir=. -c shapes.cpp -o shapes.obj
//   lld-link /debug /nodefaultlib /entry:start /subsystem:console /pdbsourcepath:C:\native /out:native.exe shapes.obj
namespace geometry
{
struct Point {
    int x;
    Point(int value);
    ~Point();
    int operator+(const Point &other) const;
    operator bool() const;
};

Point::Point(int value) : x(value)
{
}

Point::~Point()
{
    x = 0;
}

int Point::operator+(const Point &other) const
{
    return x + other.x;
}

Point::operator bool() const
{
    return x != 0;
}

template <typename A, typename B, int N> struct Pair {
    static int size()
    {
        return N;
    }
};
} // namespace geometry

int total = 1;

static int hidden(int count)
{
    for (int i = 0; i < count; i++)
        total += i;
    return total;
}

extern "C" int __stdcall standard(int a, int b)
{
    return a - b;
}

#line 500 "generated.inc"
extern "C" int __fastcall fast(int a)
{
    return a * 3;
}
#line 63 "shapes.cpp"

extern "C" int start()
{
    using namespace geometry;
    Point point(hidden(4));
    if (point)
        return standard(point + point, fast(2));
    return Pair<Point, Point, 3>::size() + Pair<Pair<int, char, 0>, unsigned, -20>::size();
}
