using System.Runtime.CompilerServices;

namespace Answers;

static class Busy
{
    // Computes in managed code for this long.
    [MethodImpl(Measure.Hot)]
    public static double For(double milliseconds)
    {
        double sum = 0;
        for (double end = Measure.NowMs + milliseconds; Measure.NowMs < end;)
        {
            for (int term = 1; term < 50_000; term++)
                sum += 1.0 / term;
        }
        return sum;
    }
}
